"""What `--keyframes` costs in recall, on the test clips as if they had a keyframe every so many seconds.

python -m benchmarks.keyframes FOOTAGE
"""

from functools import cache
from statistics import fmean
from unittest.mock import patch

from benchmarks.common import CLIP_TRACKS, parser, scenarios_of
from svmem.frame import thumbnail
from svmem.lab.data.clip import Clip
from svmem.lab.evaluation.archive_replay import ArchiveReplay
from svmem.lab.evaluation.metrics import summarise
from svmem.lab.evaluation.plan import Plan
from svmem.lab.evaluation.run import evaluate
from svmem.memory import Settings
from svmem.models.encoder import DEFAULT_ENCODER, load_encoder
from svmem.models.encoder.reuse import find_encodings


def seeing_every(seconds):
    @cache
    def observations(clip, encoder):
        frames = [(frame.time, thumbnail(frame.picture)) for frame in clip.frames(set(clip.seconds[::seconds]))]
        times, thumbnails = zip(*frames, strict=True)
        encodings = find_encodings(load_encoder(), times, thumbnails, None)
        return [encoding.at(time) for encoding, time in zip(encodings, times, strict=True)]

    return patch.object(Clip, "observations", observations)


def stored(scenario):
    states = ArchiveReplay(scenario, scenario.observations(load_encoder()), Settings().archive, DEFAULT_ENCODER).states
    return [ask.is_held_by(one.time for one in states[ask.time].moments) for ask in scenario.asks if ask.evidence]


def print_recall(name, scenarios):
    kept = fmean(result["recall"] for result in summarise(evaluate(scenarios, Plan(("agent",), (16,))), ["agent"]))
    tracks = ([held for one in scenarios if one.track == track for held in stored(one)] for track in CLIP_TRACKS)
    print(f"{name}: the agent's 16 hold {100 * kept:.1f}, and the archive {100 * fmean(map(fmean, tracks)):.1f}")


def main(footage):
    scenarios = scenarios_of(footage, "test", CLIP_TRACKS)
    print_recall("every second", scenarios)
    for seconds in (2, 4, 10):
        with seeing_every(seconds):
            print_recall(f"a keyframe every {seconds} s", scenarios)


if __name__ == "__main__":
    main(parser(__doc__).parse_args().footage)
