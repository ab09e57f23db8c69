"""Small question files over generated videos."""

import json

from PIL import Image
from skimage import data

from support.cards import write_video
from svmem.lab.sample_video import gate_sign

SIZE = (160, 96)


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def write_scenes(path, scenes, sway=7):
    """A video at 1 frame per second, from (scene, seconds) pairs. A scene is a photograph's name or a gate number."""
    images = []
    for scene, seconds in scenes:
        photo = gate_sign(scene, SIZE) if scene.isdigit() else Image.fromarray(getattr(data, scene)()).resize(SIZE)
        images += [photo.rotate(second % sway) for second in range(seconds)]
    return write_video(path, images, fps=1)


def gate_dataset(folder, sway=7):
    """Two videos of 70 s, each with a sign at 30 to 32 s. With a `sway` of 1 they stand still, and encode quickly."""
    rows = []
    for name, gate in (("a", "47"), ("b", "12")):
        write_scenes(folder / f"{name}.mp4", [("coffee", 30), (gate, 3), ("chelsea", 37)], sway)
        common = {"video": f"{name}.mp4"}
        rows += [
            common | {"question": "What was the gate number?", "options": ["12", "47", "85"], "answer": gate}
            | {"evidence": [[[30, 32]]], "kind": "text"},
            common | {"question": "Which animal appears?", "options": ["A horse", "A cat"], "answer": "A cat"}
            | {"evidence": [[[33, 69]]], "kind": "object", "ask_at": 50},
        ]  # fmt: skip
    return write_rows(folder / "questions.jsonl", rows)
