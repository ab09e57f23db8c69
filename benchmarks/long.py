"""What sixteen frames hold of door cameras and lectures: visits under fading and a stretched clock, and slides.

python -m benchmarks.long TRACKS [--selectors agent,distinct,merge,uniform] [--split test]
"""

import dataclasses
import json

from scipy.stats import binomtest

from benchmarks.common import parser, scenarios_of
from svmem.models.encoder import load_encoder
from svmem.selectors import Selector
from svmem.selectors.catalog import create_any_selector

DAY = 86400


def kept_seconds(name, observations, fades=False, stretch=1):
    selector = create_any_selector(name, 16)
    if not isinstance(selector, Selector):
        return [observations[index].time for index in selector.select(observations)]
    selector.fades = fades
    for one in observations:
        selector.step(dataclasses.replace(one, time=one.time * stretch, held=one.held * stretch))
    return [round(time / stretch) for time in selector.times]


def visits(name, doors, fades, for_a_day=False):
    held = []
    for scenario, observations in doors:
        kept = kept_seconds(name, observations, fades, DAY / scenario.length if for_a_day else 1)
        held += [ask.is_held_by(kept) for ask in scenario.asks if ask.time == scenario.length]
    low, high = binomtest(sum(held), len(held)).proportion_ci(method="wilson")
    return f"{sum(held)} of {len(held)} ({low:.0%} to {high:.0%})"


def slides(name, scenario, observations):
    """The steps of one build are one slide, which is half-built if its last step was not kept."""
    pages = json.loads(scenario.clips[0].path.with_suffix(".pages.json").read_text())
    times = kept_seconds(name, observations)
    kept = {
        int(page) for page in pages for first, last in pages[page]["spans"] if any(first <= t <= last for t in times)
    }
    finished = {max([page, *pages[str(page)]["builds"]]) for page in kept}
    return f"{len(finished)}, {len(finished - kept)}"


def main(tracks, selectors, split):
    doors, lectures = (
        [(scenario, scenario.observations(load_encoder())) for scenario in scenarios_of(tracks, split, [track])]
        for track in ("doors", "lectures")
    )
    names = " | ".join(f"{scenario.id}: slides, half-built" for scenario, _ in lectures)
    print(f"| | Visits | Fading | Fading over a day | {names} |")
    for name in selectors.split(","):
        cells = [visits(name, doors, False), visits(name, doors, True), visits(name, doors, True, for_a_day=True)]
        print(f"| {name} | {' | '.join(cells + [slides(name, *lecture) for lecture in lectures])} |", flush=True)


if __name__ == "__main__":
    options = parser(__doc__, "tracks")
    options.add_argument("--selectors", default="agent,distinct,merge,uniform")
    options.add_argument("--split", default="test", choices=["train", "test"])
    main(**vars(options.parse_args()))
