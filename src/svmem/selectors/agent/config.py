"""The shape of an agent."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, PositiveFloat, model_validator

Share = Annotated[float, Field(ge=0, le=1)]
Size = Annotated[int, Field(ge=1, le=16384)]

PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "encoder": "facebook/dinov3-vitb16-pretrain-lvd1689m",
        "width": 768,
        "heads": 12,
        "feed_forward": 5376,
        "semantic_layers": 8,
        "temporal_layers": 2,
    },
    "compact": {
        "encoder": "facebook/dinov2-small",
        "width": 32,
        "heads": 2,
        "feed_forward": 64,
        "semantic_layers": 1,
        "temporal_layers": 1,
    },
}
PRESETS["sensing"] = PRESETS["compact"]


class AgentConfig(BaseModel, frozen=True, extra="forbid"):
    preset: Literal["paper", "compact", "sensing"]
    """What the tokens describe, and the default of every size."""
    encoder: str
    width: Size
    heads: Size
    feed_forward: Size
    semantic_layers: Annotated[int, Field(ge=1, le=64)]
    temporal_layers: Annotated[int, Field(ge=1, le=64)]
    feature_width: Size = 768
    """The encoder's. Training fills it in."""
    discard_weight: Share = 0.5
    """w_d: the semantic branch's share of the discard score."""
    replace_weight: Share = 0.5
    """w_r: its share of the replacement scores."""
    score_bound: PositiveFloat = 8.0
    """No branch scores beyond this, or a sure one would veto the other."""

    @model_validator(mode="before")
    @classmethod
    def _from_preset(cls, given: Any) -> Any:
        return PRESETS.get(str(given.get("preset")), {}) | given if isinstance(given, dict) else given

    @model_validator(mode="after")
    def _divisible(self) -> Self:
        if self.width % self.heads or self.width % 2:
            raise ValueError(f"width {self.width} must be even and a multiple of heads {self.heads}")
        return self
