"""One live 1080p frame from pixels to decision, with no batching, against the `paper` preset; and each one's parts.

python -m benchmarks.frame FOOTAGE
"""

import copy
import itertools
import math
from collections import defaultdict
from statistics import median

from safetensors import safe_open

from benchmarks.common import parser, report, timed
from benchmarks.paper_preset import EagerEncoder, paper_agent
from benchmarks.videos import arrays_of, moving_video
from svmem import Memory
from svmem.frame import StillPicture, thumbnail
from svmem.models.encoder import load_encoder
from svmem.models.hub import model_file
from svmem.selectors.catalog import create_selector

CAPACITY, ROUNDS, FRAMES_IN_A_ROUND = 16, 5, 8


class Pipeline:
    """What `Memory.add` does, with a stopwatch on each part."""

    def __init__(self, encoder, agent):
        self.encoder, self.agent = encoder, agent
        self.seconds = defaultdict(list)
        branch = agent.network.branch
        agent.network = copy.copy(agent.network)  # the shipped one is shared
        agent.network.branch = lambda name, *inputs: self._timed(name, branch, name, *inputs)

    def add(self, array, time):
        pixels = self._timed("resizing", lambda: thumbnail(StillPicture(array)))
        (observation,) = self._timed("encoder", self.encoder.observe, [time], [pixels])
        self._timed("whole policy", self.agent.step, observation)

    def print_parts(self, preset):
        with safe_open(model_file(self.encoder.name, "model.safetensors"), "numpy") as file:
            sizes = {"encoder": sum(math.prod(file.get_slice(key).get_shape()) for key in list(file.keys()))}
        for part in ("semantic", "temporal"):
            weights = self.agent.network.weights
            sizes[part] = sum(math.prod(weights[name].shape) for name in weights if name.startswith(part))
        for part, seconds in self.seconds.items():
            parameters = f", {sizes[part]:,} parameters" if part in sizes else ""
            print(f"  {preset}, {part}: {1000 * median(seconds[-ROUNDS * FRAMES_IN_A_ROUND :]):.2f} ms{parameters}")

    def _timed(self, part, function, *inputs):
        results = []
        self.seconds[part].append(timed(lambda: results.append(function(*inputs))))
        return results[0]


def main(footage):
    frames = enumerate(arrays_of(moving_video(footage, 1080, minutes=1)))
    memory, paper = Memory(CAPACITY, archive=0, device="cpu"), Pipeline(EagerEncoder(), paper_agent(CAPACITY))
    shipped = Pipeline(load_encoder(device="cpu"), create_selector("agent", CAPACITY))

    def play(count):
        chunk = list(itertools.islice(frames, count))
        return [
            sum(timed(lambda: one.add(array, time)) for time, array in chunk) / count  # noqa: B023 (called at once)
            for one in (paper, shipped, memory)
        ]

    play(CAPACITY + 1)  # no decision is needed until the slots are full
    theirs, _, ours = zip(*(play(FRAMES_IN_A_ROUND) for _ in range(ROUNDS)), strict=True)
    report("the paper preset, a larger model / Memory.add (target: 15)", theirs, ours)
    shipped.print_parts("shipped")
    paper.print_parts("paper")


if __name__ == "__main__":
    main(parser(__doc__).parse_args().footage)
