"""The smallest real VideoLLM."""

SMALL_MODEL = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"
