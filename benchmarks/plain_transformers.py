"""The peer of `benchmarks.question`: transformers answers from 17 frames of a memory, in float32.

python -m benchmarks.plain_transformers DIR QUESTION
"""

import sys

import torch

from svmem import Memory
from svmem.asking.picking import spread
from svmem.asking.prompt import build_prompt
from svmem.models.vlm import DEFAULT_MAX_TOKENS, DEFAULT_MODEL
from svmem.models.vlm.torch_model import TorchModel

if __name__ == "__main__":
    frames = spread(Memory.load(sys.argv[1]).archive, 17)
    model = TorchModel(DEFAULT_MODEL, "cpu", torch.float32)
    print(model.plain_reply(build_prompt(frames, sys.argv[2]), DEFAULT_MAX_TOKENS).text)
