"""Measure the range of each input channel of DINOv2-small's matrix products, which its int8 graph is built from.

python scripts/measure_activation_ranges.py QUESTIONS VIDEOS src/svmem/models/encoder/activation_ranges.safetensors
"""

import json
import sys
from pathlib import Path

import numpy as np
import safetensors.numpy

from svmem.common.cache import Cache
from svmem.frame import THUMBNAIL_SIDE, thumbnail
from svmem.lab.data.dataset import Dataset
from svmem.models.encoder import DEFAULT_ENCODER
from svmem.models.encoder.base import as_input
from svmem.models.encoder.openvino_encoder import build_graph
from svmem.models.graphs.dinov2 import in_floats
from svmem.models.graphs.runtime import openvino
from svmem.models.hub import model_file

FRAMES_PER_CLIP = 3
# Clipping a value costs far more than rounding it coarsely, and other footage will reach further.
HEADROOM = 1.15
# In int8 this block alone would more than double the error of the layout vector.
LEFT_IN_FLOATS = "encoder.layer.0."


def pictures(questions: Path, videos: Path):
    for clip in Dataset(questions, videos, Cache()).questions:
        seconds = clip.seconds[:: -(-len(clip.seconds) // FRAMES_PER_CLIP)]
        yield from (thumbnail(frame.picture) for frame in clip.frames(set(seconds)))
    # What a covered, dazzled or unlit camera sends.
    shape = (THUMBNAIL_SIDE, THUMBNAIL_SIDE, 3)
    yield from (np.full(shape, level, np.uint8) for level in (0, 128, 255))
    yield np.random.default_rng(0).integers(0, 16, shape, np.uint8)


def main(questions: Path, videos: Path, output: Path) -> None:
    inputs = {}

    def noting(name, tokens, *product):
        if not name.startswith(LEFT_IN_FLOATS):
            inputs[name] = tokens
        return in_floats(name, tokens, *product)

    config = json.loads(model_file(DEFAULT_ENCODER, "config.json").read_bytes())
    pixels = build_graph(DEFAULT_ENCODER, config, noting).get_parameters()
    graph = openvino.Model(list(inputs.values()), pixels)
    model = openvino.Core().compile_model(graph, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    seen = {name: [] for name in inputs}
    for picture in pictures(questions, videos):
        for name, (tokens,) in zip(inputs, model(as_input(picture, DEFAULT_ENCODER)[None]).to_tuple(), strict=True):
            seen[name].append([tokens.min(axis=0), tokens.mean(axis=0), tokens.max(axis=0)])
    ranges = {}
    for name, rows in seen.items():
        least, mean, greatest = np.array(rows).swapaxes(0, 1)
        observed = np.array([least.min(axis=0), mean.mean(axis=0), greatest.max(axis=0)])
        if name.endswith("fc2"):  # a neuron that is quiet here may fire for a subject that the footage lacks
            observed[2] = np.maximum(observed[2], np.percentile(observed[2], 75))
        ranges[name] = (observed[1] + HEADROOM * (observed - observed[1])).astype(np.float16)
    output.write_bytes(safetensors.numpy.save(ranges))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
