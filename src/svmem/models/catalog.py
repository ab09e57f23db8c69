"""The models that svmem names itself, at their pinned revisions.

The text probe, the int8 ranges, the agent and every published figure depend on these.
"""

from typing import NamedTuple


class Pinned(NamedTuple):
    revision: str
    megabytes: int
    purpose: str = ""
    """Given for those that the defaults need."""


PINNED = {
    "facebook/dinov2-small": Pinned("ed25f3a31f01632728cabb09d1542f84ab7b0056", 88, "watching"),
    "google/siglip2-base-patch16-224": Pinned("75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2", 1505, "searching pictures"),
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": Pinned(
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42", 476, "searching text on screen"
    ),
    "openai/whisper-base": Pinned("e37978b90ca9030d5170a5c07aadb050351a65bb", 293, "hearing"),
    "ibm-granite/granite-embedding-107m-multilingual": Pinned(
        "d6cffd338414d6a1c1f5decfad5fec62eebc90d5", 219, "searching speech"
    ),
    "HuggingFaceTB/SmolVLM2-500M-Video-Instruct": Pinned("4cde9d208e19519c36917aa170fffc7e381aa0ad", 2034, "answering"),
    "HuggingFaceTB/SmolVLM2-256M-Video-Instruct": Pinned("9cda5c165b28c68a52e9bb542d2b89f0f6963709", 1030),
    "google/siglip-base-patch16-224": Pinned("7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed", 816),
    "sentence-transformers/all-MiniLM-L6-v2": Pinned("1110a243fdf4706b3f48f1d95db1a4f5529b4d41", 92),
}


def revision_of(name: str) -> str | None:
    return PINNED[name].revision if name in PINNED else None
