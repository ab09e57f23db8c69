"""The control that knows the evidence: a mark for how much K frames could hold."""

from collections.abc import Sequence

import numpy as np

from svmem.lab.data.scenario import Ask
from svmem.selectors.offline.uniform import evenly_spaced


def greedy_evidence(times: Sequence[float], asks: Sequence[Ask], capacity: int) -> list[int]:
    """Again and again, the frame that brings the questions nearest to complete. Spare slots are spread evenly."""
    seconds = np.array(times)
    groups = [(number, group) for number, ask in enumerate(asks) for group in ask.evidence]
    owners = np.array([number for number, _ in groups], int)
    covers = np.zeros((len(groups), len(times)), bool)
    for row, (_, group) in zip(covers, groups, strict=True):
        for first, last in group:
            row |= (first <= seconds) & (seconds <= last)

    chosen: list[int] = []
    unmet = covers.any(axis=1)
    while unmet.any() and len(chosen) < capacity:
        gains = 1 / np.bincount(owners[unmet])[owners[unmet]] @ covers[unmet]
        best = np.flatnonzero(gains >= gains.max() - 1e-9)
        chosen.append(int(best[len(best) // 2]))  # the edges of a span are the least sure
        unmet &= ~covers[:, chosen[-1]]
    return sorted(list(dict.fromkeys(chosen + evenly_spaced(len(times), capacity)))[:capacity])
