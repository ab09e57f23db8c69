"""Recall of all the strictly online selectors from cached features, against encoding the same clips once.

python -m benchmarks.replay FOOTAGE
"""

import tempfile
from pathlib import Path

from benchmarks.common import dataset, parser, report, timed
from svmem.common.cache import Cache
from svmem.lab.evaluation.metrics import summarise
from svmem.lab.evaluation.plan import Plan
from svmem.lab.evaluation.run import evaluate
from svmem.models.encoder import load_encoder
from svmem.selectors.catalog import ONLINE_NAMES


def main(footage):
    encoder = load_encoder()
    with tempfile.TemporaryDirectory() as folder:
        test = dataset(footage, "test", Cache(Path(folder)))
        scenarios = test.listed_scenarios(footage / "streams-test.jsonl")
        encoding = timed(lambda: [clip.observations(encoder) for clip in test.questions])
        plan = Plan(tuple(ONLINE_NAMES), (16,))
        replays = [timed(lambda: summarise(evaluate(scenarios, plan), ONLINE_NAMES))]
        report("recall of the online selectors / encoding", replays, [encoding])


if __name__ == "__main__":
    main(parser(__doc__).parse_args().footage)
