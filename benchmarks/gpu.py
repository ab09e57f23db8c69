"""The default models on CUDA: the encoder as graphs against eager launches, then a frame and an answer against the CPU.

python -m benchmarks.gpu FOOTAGE
"""

import copy
import itertools
from functools import partial

import numpy as np
import torch
from PIL import Image

from benchmarks.common import add_all, parser, report, rounds
from benchmarks.videos import arrays_of, moving_video
from svmem import load_model
from svmem.frame import StillPicture, thumbnail
from svmem.models.encoder import load_encoder
from svmem.models.encoder.base import LARGEST_BATCH

DEVICES = ("cpu", "cuda")


def time_graphs(frames):
    thumbnails = np.stack([thumbnail(StillPicture(frame)) for frame in frames])
    graphs = load_encoder(device="cuda")
    eager = copy.copy(graphs)
    eager._run = eager._run_eagerly
    for count in (1, LARGEST_BATCH):
        works = [partial(encoder.observe, range(count), thumbnails[:count]) for encoder in (eager, graphs)]
        rounds(5, *works)
        per_frame = ([seconds / count for seconds in column] for column in rounds(100, *works))
        report(f"a frame in batches of {count}, eager / graphs", *per_frame)


def time_adding(frames):
    columns = rounds(6, *(partial(add_all, frames, device) for device in DEVICES))
    report("Memory.add at 360p, CPU / CUDA", *([seconds / len(frames) for seconds in one[1:]] for one in columns))


def time_answering(frames):
    def first_word(model, unseen, count):
        model.reply([*map(Image.fromarray, itertools.islice(unseen, count)), "What is happening?"], max_tokens=1)

    models = [load_model(device=device) for device in DEVICES]
    for count in (4, 17):
        # Each round's frames are new to the model, which remembers those that it has seen.
        unseen = [(np.roll(frame, shift, 1) for shift in itertools.count(count) for frame in frames) for _ in models]
        columns = rounds(4, *(partial(first_word, *pair, count) for pair in zip(models, unseen, strict=True)))
        report(f"the first word from {count} frames, CPU / CUDA", *(one[1:] for one in columns))


def main(footage):
    if not torch.cuda.is_available():
        print("CUDA: no GPU, so not measured")
        return
    print(torch.cuda.get_device_name())
    frames = arrays_of(moving_video(footage, 360, minutes=1))
    for work in (time_graphs, time_adding, time_answering):
        work(frames)


if __name__ == "__main__":
    main(parser(__doc__).parse_args().footage)
