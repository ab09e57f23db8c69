"""How often the default model tells when a visitor came: from a default memory, from 16 even frames, and from none.

python -m benchmarks.door_answers TRACKS

These open questions need no judge: an answer is right if it names a time, and all that it names fall in the visit.
"""

import re
from collections import defaultdict

from benchmarks.archive_holdings import share
from benchmarks.common import parser, scenarios_of
from svmem import Memory, load_model
from svmem.asking import Evidence, Question, reply_to
from svmem.common.timecode import parse_time
from svmem.selectors.offline.uniform import evenly_spaced


def is_right(ask, text):
    times = [parse_time(time) for time in re.findall(r"\b\d\d?:[0-5]\d\b", text)]
    return bool(times) and all(ask.is_held_by([time]) for time in times)


def main(tracks):
    model, right = load_model(), defaultdict(list)
    for scenario in scenarios_of(tracks, "test", ["doors"]):
        memory = Memory().watch(scenario.clips[0].path)
        even = scenario.pictures([float(second) for second in evenly_spaced(memory.seen, 16)])
        for ask in scenario.asks:
            right["archive"].append(is_right(ask, memory.ask(ask.question.text).text))
        for name, frames in (("uniform", even), ("no-frames", [])):
            for ask in scenario.asks:
                question = Question(f"{ask.question.text} Give the time as minutes:seconds.", max_tokens=24)
                right[name].append(is_right(ask, reply_to(question, Evidence(frames), model).text))
    for name, outcomes in right.items():
        print(f"{name}: {share(outcomes)}")


if __name__ == "__main__":
    main(**vars(parser(__doc__, "tracks").parse_args()))
