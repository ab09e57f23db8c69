"""The first question on a memory against a further one, with the default model already loaded.

python -m benchmarks.question FOOTAGE
"""

from functools import partial

from benchmarks.common import dataset, parser, report, timed
from svmem import Memory

ROUNDS, SECONDS = 3, 64


def main(footage):
    clips = [(clip, asked) for clip, asked in dataset(footage, "train").questions.items() if clip.length >= SECONDS]
    Memory(1, archive=0).watch(clips[-1][0].path, until=1).ask("What is this?", max_tokens=2)
    columns = []
    for clip, asked in clips[:ROUNDS]:  # a new clip each time, of which the model remembers nothing
        memory = Memory(archive=0).watch(clip.path, until=SECONDS)
        columns.append([timed(partial(memory.ask, question.text)) for question in asked[:2]])
    report("first question / further question (target: 5)", *zip(*columns, strict=True))


if __name__ == "__main__":
    main(parser(__doc__).parse_args().footage)
