"""`merge`'s question as the compact preset puts it: into which other would each frame best be merged, at what cost?"""

from dataclasses import dataclass

import numpy as np

from svmem.selectors.agent.slots import Rows
from svmem.selectors.clusters import Floats, ward_costs
from svmem.selectors.merge import NEWCOMER_SHARE, pair_leads

# docs/agent.md says how these were chosen. Shipped weights depend on them.
_DISTANCE_POWER = 1.5
_SHARPNESS_WEIGHT, _TEXT_WEIGHT, _STEADINESS_WEIGHT = 0.2, 0.05, 0.15
_TEXT_PREMIUM, _LEAD_PREMIUM = 0.2, 20.0
# Costs below this are a camera's noise. They tie, and the temporal branch decides.
_NOISE_COST = 4e-4


@dataclass(frozen=True)
class Merges:
    """Each frame's cheapest merge. Every array is (memories, K + 1)."""

    partner: Rows
    log_cost: Floats
    distance: Floats
    lead: Floats
    """How much better the frame stands for the two than its partner does."""


def cheapest_merges(distances: Floats, fits: Floats, masses: Floats, qualities: Floats) -> Merges:
    """A frame costs more to lose if it holds text, or is the better of the two."""
    _, text, _ = np.moveaxis(qualities, -1, 0)
    leads = pair_leads(fits, masses, qualities @ (_SHARPNESS_WEIGHT, _TEXT_WEIGHT, _STEADINESS_WEIGHT))
    costs = ward_costs((distances + 1e-9) ** _DISTANCE_POWER, masses + NEWCOMER_SHARE)
    log_costs = np.log(costs) + _TEXT_PREMIUM * text[..., None] + _LEAD_PREMIUM * leads.clip(0)

    partner = log_costs.argmin(axis=2)
    chosen = (*np.indices(partner.shape, sparse=True), partner)
    return Merges(partner, np.maximum(log_costs[chosen], np.log(_NOISE_COST)), distances[chosen], leads[chosen])


def excess(log_costs: Floats) -> Floats:
    """Over the cheapest slot. It is below 0 for the incoming frame when discarding is cheapest."""
    return log_costs - log_costs[:, :-1].min(axis=1, keepdims=True)
