"""Recall of all the strictly online selectors from cached features, against encoding the same clips once.
Also one decision of the agent against one pass of the encoder.

python -m benchmarks.replay FOOTAGE
"""

import tempfile
from pathlib import Path

from benchmarks.common import dataset, parser, report, timed
from svmem.cache import Cache
from svmem.catalog import ONLINE_NAMES, create_selector
from svmem.encoder import load_encoder, thumbnail
from svmem.evaluation.metrics import summarise
from svmem.evaluation.plan import Plan
from svmem.evaluation.run import evaluate


def main(footage):
    encoder = load_encoder()
    with tempfile.TemporaryDirectory() as folder:
        test = dataset(footage, "test", Cache(Path(folder)))
        streams = test.listed_streams(footage / "streams-test.jsonl")
        encoding = timed(lambda: [clip.observations(encoder) for clip in test.questions])
        plan = Plan(tuple(ONLINE_NAMES), (16,))
        replays = [timed(lambda: summarise(evaluate(streams, plan), ONLINE_NAMES))]
        report("recall of the online selectors / encoding", replays, [encoding])

        frames, pixels = streams[-1].observations(encoder)[:1000], thumbnail(next(streams[0].clips[0].frames()).picture)

    def decide():
        agent = create_selector("agent", 16)
        for frame in frames:
            agent.step(frame)

    rounds = [
        (timed(decide) / 1000, timed(lambda: [encoder.observe([0], [pixels]) for _ in range(20)]) / 20)
        for _ in range(3)
    ]
    report("the agent's decision / an encoder pass", *zip(*rounds, strict=True))


if __name__ == "__main__":
    main(parser(__doc__).parse_args().footage)
