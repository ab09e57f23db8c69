"""Put all six tracks in one folder, with a question file and a stream list for each split.

python scripts/gather_tracks.py SHARED OUT

SHARED holds `footage` and `long`. The lectures and doors are built on the first run, which needs ffmpeg and 2 GB.
The training split gains more doors, and a question on every slide.
"""

import argparse
import csv
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pypdfium2

from svmem.common.cache import Cache
from svmem.lab.data.clip import Clip

MORE_DOORS = {
    11: "person-handling-objects-on-table.mp4",
    12: "skyscrapers-at-night.mp4",
    13: "baseball-batting-cage.mp4",
    14: "aircraft-over-airfield.mp4",
}
LONG_TRACKS = ("lectures", "doors", "real")
# The training videos are few, so they are asked at five times, as the clips of `single` are.
ASKED_AT = {"train": (0.6, 0.7, 0.8, 0.9, 1), "test": (1,)}


def rows_of(path):
    return list(map(json.loads, path.read_text().splitlines()))


def build_videos(shared, out):
    def build(track, *arguments):
        subprocess.run([sys.executable, shared / "long" / track / "build", out / track, *arguments], check=True)

    for name, folder in (("footage", shared / "footage"), ("real", shared / "long/real")):
        if not (out / name).is_symlink():
            (out / name).symlink_to(folder)
    build("lectures")
    if not (out / "doors/questions-test.jsonl").exists():
        build("doors")
    for seed, clip in MORE_DOORS.items():
        if not (out / f"doors/questions-{seed}.jsonl").exists():
            build("doors", "--scene", shared / "footage" / clip, "--seed", str(seed), "--minutes", "10")


def pages_of(lectures, name):
    """For each page that is shown: its spans of seconds, and its builds: the next pages that only add words."""
    spans = defaultdict(list)
    for row in csv.DictReader((lectures / f"{name}.slides.csv").read_text().splitlines()):
        spans[int(row["page"])].append([int(row["start"]), int(row["end"]) - 1])
    spans.pop(0, None)  # the presenter alone
    deck = pypdfium2.PdfDocument(lectures / f"{name}.pdf")
    words = {page: set(deck[page - 1].get_textpage().get_text_range().split()) for page in spans}
    builds = {}
    for page in sorted(spans, reverse=True):
        goes_on = words[page] and words[page] <= words.get(page + 1, set())
        builds[page] = [page + 1, *builds[page + 1]] if goes_on else []
    return {page: {"spans": spans[page], "builds": builds[page]} for page in sorted(spans)}


def slide_questions(name, pages):
    return [
        {
            "id": f"{name}-page-{page}",
            "video": f"{name}.mp4",
            "kind": "slide",
            "question": f"What is on page {page}?",
            "answer": f"Page {page}",
            "evidence": [[span for shown in (page, *pages[page]["builds"]) for span in pages[shown]["spans"]]],
        }
        for page in pages
    ]


def questions_of(shared, out, split):
    lectures, name = shared / "long/lectures", f"questions-{split}.jsonl"
    found = {
        "footage": rows_of(shared / "footage" / name),
        "lectures": rows_of(lectures / name),
        "doors": rows_of(out / "doors" / name),
        "real": rows_of(out / "real" / name),
    }
    for lecture in dict.fromkeys(Path(row["video"]).stem for row in found["lectures"]):
        pages = pages_of(lectures, lecture)
        (out / "lectures" / f"{lecture}.pages.json").write_text(json.dumps(pages))
        found["lectures"] += slide_questions(lecture, pages) if split == "train" else []
    for seed in MORE_DOORS if split == "train" else ():
        found["doors"] += rows_of(out / f"doors/questions-{seed}.jsonl")
    return [
        row | {"video": f"{folder}/{row['video']}"} | ({"track": folder} if folder in LONG_TRACKS else {})
        for folder, rows in found.items()
        for row in rows
    ]


def streams_of(out, split, questions):
    streams = rows_of(out / "footage" / f"streams-{split}.jsonl")
    for stream in streams:
        stream["clips"] = [f"footage/{clip}" for clip in stream["clips"]]
        if stream.get("background"):
            stream["background"] = f"footage/{stream['background']}"
    for video, track in {row["video"]: row["track"] for row in questions if "track" in row}.items():
        length = Clip(out / video, Cache()).length
        ask_at = [round(share * length) for share in ASKED_AT[split]]
        streams.append({"id": Path(video).stem, "track": track, "clips": [video], "ask_at": ask_at})
    return streams


def main(shared, out):
    out.mkdir(parents=True, exist_ok=True)
    build_videos(shared.resolve(), out)
    for split in ASKED_AT:
        questions = questions_of(shared, out, split)
        for name, rows in (("questions", questions), ("streams", streams_of(out, split, questions))):
            (out / f"{name}-{split}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("shared", type=Path)
    options.add_argument("out", type=Path)
    main(**vars(options.parse_args()))
