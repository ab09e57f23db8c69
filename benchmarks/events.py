"""The log of events on the doors and on real cameras, and whom the words "a person" let through.

python -m benchmarks.events TRACKS [--split test]
"""

import re

from benchmarks.archive_holdings import share
from benchmarks.common import parser, scenarios_of
from svmem import Memory
from svmem.asking.recognition import A_PERSON, shows

# The seconds at which someone or something passes, from the footage's model-labelled questions.
FIXED_CAMERAS = {
    "footage/people-one-by-one-at-table.mp4": [(7, 19), (23, 44), (51, 69), (75, 86), (93, 119), (125, 135)],
    "footage/cars-overhead-parking-lane.mp4": [(5, 8), (16, 18), (27, 27)],
    "footage/campus-pedestrians.mp4": [],
    "real/las-vegas-construction-webcam.mp4": [],
}


def watched(path):
    return Memory().watch(path, speech=False, subtitles=False)


def matched(events, visits):
    """For each visit, its event if it has just one, and one to itself; and the events that meet no visit."""
    meeting = [[event for event in events if event.start <= last and event.end >= first] for first, last in visits]
    met = [event for some in meeting for event in some]
    own = [some[0] if len(some) == 1 and met.count(some[0]) == 1 else None for some in meeting]
    return own, [event for event in events if event not in met]


def main(tracks, split):
    exact, others, seconds, let_through = [], 0, 0, {True: [], False: []}
    for scenario in scenarios_of(tracks, split, ["doors"]):
        visitors = {ask.evidence[0][0]: ask.question.text for ask in scenario.asks}
        memory = watched(scenario.clips[0].path)
        own, more = matched(memory.events, list(visitors))
        exact, others, seconds = exact + list(map(bool, own)), others + len(more), seconds + memory.seen
        for event, text in zip(own, visitors.values(), strict=True):
            if event:
                let_through[bool(re.search(r"\b(man|person|player)\b", text))].append(shows(event.frame, A_PERSON))
    print(f"doors: exactly one event for {share(exact)}; {others} others, {3600 * others / seconds:.1f} an hour")
    print(f'"{A_PERSON}" lets through: people {share(let_through[True])}; the rest {share(let_through[False])}')
    for name, visits in FIXED_CAMERAS.items():
        own, more = matched((memory := watched(tracks / name)).events, visits)
        spans = [(round(event.start), round(event.end)) for event in more]
        print(f"{name}: {memory.seen} s, exactly one event for {sum(map(bool, own))} of {len(visits)}; others {spans}")
    moving = [watched(path) for path in sorted(tracks.glob("footage/ego-*"))]
    minutes = sum(memory.seen for memory in moving) / 60
    print(f"worn cameras: {sum(len(memory.events) for memory in moving)} events in {minutes:.0f} minutes")


if __name__ == "__main__":
    options = parser(__doc__, "tracks")
    options.add_argument("--split", default="test", choices=["train", "test"])
    main(**vars(options.parse_args()))
