"""What the small input, int8 and reuse cost, against every frame in floats at 224 pixels. Caches start cold.

python -m benchmarks.quality FOOTAGE
"""

import json
import tempfile
from contextlib import contextmanager, nullcontext
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import numpy as np

from benchmarks import small_changes
from benchmarks.common import CLIP_TRACKS, dataset, parser
from svmem import Memory
from svmem.common.cache import Cache
from svmem.frame import THUMBNAIL_SIDE
from svmem.lab.data.clip import Clip
from svmem.lab.evaluation.metrics import summarise
from svmem.lab.evaluation.plan import Plan
from svmem.lab.evaluation.run import evaluate, narrow
from svmem.models.encoder import DEFAULT_ENCODER, load_encoder
from svmem.models.encoder.openvino_encoder import OpenVinoEncoder
from svmem.models.hub import model_file

BACKGROUNDS = 8
CHANGES = [(small_changes.caption, 0.03), *((small_changes.person, share) for share in (0.03, 0.06, 0.12))]


@contextmanager
def without_shortcuts():
    config = json.loads(model_file(DEFAULT_ENCODER, "config.json").read_bytes())
    with (
        patch("svmem.models.encoder.base._DEFAULT_SIDE", THUMBNAIL_SIDE),
        patch("svmem.models.encoder._load", return_value=OpenVinoEncoder(DEFAULT_ENCODER, config, int8=False)),
        patch("svmem.memory.ingest.LONGEST_REUSE_SECONDS", 0),
    ):
        yield


def encoded_seconds(clip):
    features = np.array([frame.feature for frame in clip.observations(load_encoder())])
    return {0, *(np.flatnonzero(np.diff(features, axis=0).any(axis=1)) + 1).tolist()}


def print_recall(footage, cache):
    means, clips = [], []
    for split in ("train", "test"):
        data = dataset(footage, split, cache)
        scenarios = narrow(data.listed_scenarios(footage / f"streams-{split}.jsonl"), CLIP_TRACKS, at_end=False)
        results = summarise(evaluate(scenarios, Plan(("agent",), (16,))), ["agent"])
        print(f"  {split}:", ", ".join(f"{result['track']} {100 * result['recall']:.1f}" for result in results))
        means.append(100 * fmean(result["recall"] for result in results))
        clips += data.questions
    encoded = sum(len(encoded_seconds(clip)) for clip in clips) / sum(len(clip.seconds) for clip in clips)
    print(f"  mean recall {fmean(means):.2f} (target: within 1 point); {encoded:.1%} of frames had new features")


def print_small_changes(films, cache):
    for (draw, share), paths in films.items():
        encoded = [encoded_seconds(Clip(path, cache)) for path in paths]
        seen = sum(small_changes.EVENT[0] in seconds for seconds in encoded)
        memories = (Memory(4, archive=0).watch(path) for path in paths)
        kept = sum(any(frame.time in small_changes.EVENT for frame in memory.frames) for memory in memories)
        print(
            f"  {draw.__name__}, {share:.0%} of the height: encoded in {seen} and kept at K = 4 in {kept} of "
            f"{len(paths)}; {fmean(map(len, encoded)):.1f} of {small_changes.SECONDS} frames had new features",
            flush=True,
        )


def main(footage):
    clips = list(dataset(footage, "train").questions)[::5][:BACKGROUNDS]
    backgrounds = [next(clip.frames({clip.length // 2})).image for clip in clips]
    with tempfile.TemporaryDirectory() as folder:
        films = {
            (draw, share): [
                small_changes.film(Path(folder, f"{draw.__name__}-{share}-{number}.mp4"), background, draw, share)
                for number, background in enumerate(backgrounds)
            ]
            for draw, share in CHANGES
        }
        for name, setting in (("defaults", nullcontext), ("floats at 224, every frame", without_shortcuts)):
            print(name)
            with setting():
                print_small_changes(films, Cache(Path(folder, name)))
                print_recall(footage, Cache(Path(folder, name)))


if __name__ == "__main__":
    main(parser(__doc__).parse_args().footage)
