"""The options that one model on one server takes, learnt from what it turns down.

A model's name says too little, as gateways rename models and new ones come every month.
"""

import re
from dataclasses import dataclass, field
from typing import Any

THINKING_TOKENS = 16_384
_LEAST_THINKING_TOKENS = 256
_TOO_MANY = r"too (large|big|many|high)|at most|maximum|exceed|less than|fewer|in the range|between|\d > \d"


@dataclass
class Dialect:
    budget_name: str = "max_tokens"
    """Ollama knows only this one, and ignores the other without a word."""
    thinking_tokens: int | None = None
    """Added to the budget, once the model is known to think."""
    extras: dict[str, Any] = field(
        default_factory=lambda: {"temperature": 0, "stream_options": {"include_usage": True}, "stream": True}
    )

    def options(self, max_tokens: int) -> dict[str, Any]:
        return {self.budget_name: max_tokens + (self.thinking_tokens or 0)} | self.extras

    def make_room(self) -> bool:
        """Whether that is news."""
        if is_news := self.thinking_tokens is None:
            self.thinking_tokens = THINKING_TOKENS
        return is_news

    def learn(self, reason: str) -> bool:
        """Whether another try differs. Each change is made once, so the tries come to an end."""
        reason = reason.lower()
        about_budget = re.search(r"max_?(completion_|output_?|new_)?tokens|context (length|size|window)", reason)
        if about_budget and "was reached" in reason:
            return self.make_room()
        if about_budget and re.search(_TOO_MANY, reason):
            if not (room := self.thinking_tokens):
                return False
            self.thinking_tokens = room // 4 if room > _LEAST_THINKING_TOKENS else 0
            return True
        if "max_tokens" in reason and self.budget_name == "max_tokens":
            self.budget_name = "max_completion_tokens"
            self.make_room()  # it is the reasoning models that want this name
            return True
        refused = next((name for name in self.extras if re.search(rf"\b{name}(ing)?\b", reason)), None)
        for name in ("stream", "stream_options") if refused == "stream" else [refused or ""]:
            self.extras.pop(name, None)
        return refused is not None
