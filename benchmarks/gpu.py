"""The default encoder on CUDA, as graphs against eager launches: one frame, and full batches.

python -m benchmarks.gpu FOOTAGE
"""

import copy
from functools import partial

import numpy as np
import torch

from benchmarks.common import parser, report, rounds
from benchmarks.videos import moving_video
from svmem import Source
from svmem.frame import thumbnail
from svmem.models.encoder import load_encoder
from svmem.models.encoder.base import LARGEST_BATCH
from svmem.sources import Sampling


def main(footage):
    if not torch.cuda.is_available():
        print("CUDA: no GPU, so not measured")
        return
    samples = Source(moving_video(footage, 360, minutes=1)).samples(Sampling())
    thumbnails = np.stack([thumbnail(picture) for _, picture in samples])
    graphs = load_encoder(device="cuda")
    eager = copy.copy(graphs)
    eager._run = eager._run_eagerly
    for count in (1, LARGEST_BATCH):
        works = [partial(encoder.observe, range(count), thumbnails[:count]) for encoder in (eager, graphs)]
        rounds(5, *works)
        per_frame = ([seconds / count for seconds in column] for column in rounds(100, *works))
        report(f"{torch.cuda.get_device_name()}, a frame in batches of {count}, eager / graphs", *per_frame)


if __name__ == "__main__":
    main(parser(__doc__).parse_args().footage)
