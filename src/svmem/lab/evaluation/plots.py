"""The report's figures."""

import io
from collections.abc import Callable, Sequence
from statistics import fmean

import matplotlib
from matplotlib.figure import Figure

from svmem.lab.evaluation.metrics import grouped, outcomes
from svmem.lab.evaluation.replay import CONTROL, ONLINE, group_of
from svmem.lab.evaluation.run import Record

Bin = tuple[float | str, str]
"""A place on the horizontal axis: what it sorts by, and its label."""

_MARKERS = "osD^vP"


def plot(records: Sequence[Record], metric: str, axis: str, place: Callable[[Record], Bin], joined: bool) -> bytes:
    """A PNG with a panel for each track. Solid lines and filled marks are strictly online selectors."""
    tracks = grouped(records, lambda record: record.track)
    names = list(dict.fromkeys(record.selector for record in records))
    colours = matplotlib.colormaps["tab10"]
    with matplotlib.rc_context({"text.parse_math": False, "font.size": 9}):
        figure = Figure(figsize=(3.6 * len(tracks) + 1.8, 3.6), layout="constrained")
        panels = figure.subplots(1, len(tracks), sharey=True, squeeze=False)[0]
        for panel, (track, on_track) in zip(panels, tracks.items(), strict=True):
            bins = sorted({place(record) for record in on_track})
            for name, own in grouped(on_track, lambda record: record.selector).items():
                number, group = names.index(name), group_of(name)
                means = {bin_: outcomes(inside, metric).values() for bin_, inside in grouped(own, place).items()}
                shift = 0 if joined else 0.7 * ((number + 0.5) / len(names) - 0.5)
                panel.plot(
                    [index + shift for index in range(len(bins))],
                    [100 * fmean(means[bin_]) if means.get(bin_) else float("nan") for bin_ in bins],
                    label=name,
                    color="grey" if group == CONTROL else colours(number % 10),
                    marker=_MARKERS[number % len(_MARKERS)],
                    markersize=4,
                    fillstyle="full" if group == ONLINE else "none",
                    linestyle="none" if not joined else "-" if group == ONLINE else ":",
                )
            panel.set_xticks(range(len(bins)), [label for _, label in bins], rotation=30 if len(bins) > 5 else 0)
            panel.set(title=track, xlabel=axis, ylim=(-3, 103))
            panel.grid(axis="y", alpha=0.3)
        panels[0].set_ylabel(f"{metric} (%)")
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
        figure.savefig(buffer := io.BytesIO(), format="png", dpi=130)
    return buffer.getvalue()
