"""The paper's tokens: raw features, and sinusoids of normalised time."""

import numpy as np

from svmem.selectors.agent.config import AgentConfig
from svmem.selectors.agent.slots import Slots, Tokens

# The usual frequencies, 1 and below, hardly tell position 0 from position 1.
_LOWEST_FREQUENCY, _HIGHEST_FREQUENCY = 1.5, 150.0


class PaperSlots(Slots):
    @staticmethod
    def token_widths(config: AgentConfig) -> tuple[int, int]:
        return config.feature_width, config.width

    def tokens(self) -> tuple[Tokens, Tokens]:
        context = np.broadcast_to(self.running_mean.astype(np.float32), self.features[:, :1].shape)
        unit_variance = np.float32(self.config.feature_width**0.5)
        semantic = np.concatenate([self.features, context], axis=1) * unit_variance
        frequencies = np.geomspace(_LOWEST_FREQUENCY, _HIGHEST_FREQUENCY, self.config.width // 2)
        angles = (self.positions[..., None] * frequencies).astype(np.float32)
        return semantic, np.concatenate([np.sin(angles), np.cos(angles)], axis=-1)
