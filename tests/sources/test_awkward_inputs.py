import json
import warnings

import pytest
from support.cards import INPUTS, is_upright, pixel, read_second, squareness

from svmem import Memory, VideoError, VideoWarning

CASES = json.loads((INPUTS / "expected.json").read_text())["files"]
CASES |= {
    f"sources/{name}": case
    for name, case in json.loads((INPUTS / "sources" / "expected.json").read_text())["files"].items()
    if "true_seconds" in case
}
READABLE = [name for name, case in CASES.items() if "error" not in case]


@pytest.mark.parametrize("name", READABLE)
def test_samples_are_right(name):
    case = CASES[name]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", VideoWarning)
        frames = Memory(64, "fifo").watch(INPUTS / name).frames

    assert [read_second(frame.image) for frame in frames] == case["true_seconds"]
    expected_times = [second - case["true_seconds"][0] for second in case["true_seconds"]]
    assert [frame.time for frame in frames] == pytest.approx(expected_times, abs=case["time_tolerance"])
    assert frames[0].image.size == (case["width"], case["height"])
    for later in case.get("later_sizes", []):
        assert frames[later["from_true_second"]].image.size == (later["width"], later["height"])
    assert squareness(frames[0].image) == pytest.approx(1, abs=0.08)
    assert [name in str(warning.message) for warning in caught] == [True] * ("should_warn" in case)
    if "grey" in case:
        return
    assert all(is_upright(frame.image) for frame in frames)
    red = pixel(frames[0].image, 0.1, 0.075)
    assert (red.max() - red.min()) / red.max() >= 0.9


@pytest.mark.parametrize(
    ("name", "cause"), [("recorder_lost_power.mp4", "not a readable video"), ("podcast_with_cover.m4a", "no video")]
)
def test_unusable_files_are_named(name, cause):
    with pytest.raises(VideoError, match=f"{name}.*{cause}"):
        Memory(4, "fifo").watch(INPUTS / name)


@pytest.mark.parametrize(
    "name", [name for name in READABLE if name.endswith((".ts", ".webm", ".mkv", ".h264", ".webp"))]
)
def test_standard_input(name, svmem):
    with (INPUTS / name).open("rb") as pipe:
        result = svmem("watch", "-", "-k", 64, "--selector", "fifo", "--json", stdin=pipe)
    seconds = CASES[name]["true_seconds"]
    times = [frame["time"] for frame in json.loads(result.stdout)["frames"]]
    assert times == pytest.approx([second - seconds[0] for second in seconds], abs=0.15)
