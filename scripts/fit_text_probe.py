"""Fit the probe that tells, from DINOv2-small's patch tokens, how much text a frame holds.

It learns from random words drawn over frames of the training videos, so it needs no labels:

    python scripts/fit_text_probe.py QUESTIONS VIDEOS src/svmem/models/encoder/text_probe.safetensors
"""

import random
import string
import sys
from pathlib import Path

import matplotlib
import numpy as np
import safetensors.numpy
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from svmem.common.cache import Cache
from svmem.frame import StillPicture, thumbnail
from svmem.lab.data.dataset import Dataset
from svmem.models.encoder import load_encoder

GRID = 12
PICTURES_PER_BACKGROUND = 5
FONTS = sorted(
    path
    for path in Path(matplotlib.get_data_path(), "fonts", "ttf").glob("*.ttf")
    if path.name.startswith(("DejaVu", "STIXGeneral", "cmr", "cmss", "cmtt")) and "Display" not in path.name
)


def random_words(draws: random.Random) -> str:
    def word() -> str:
        alphabet = draws.choice([string.digits, *["eeettaaooiinnsshrrdllcumwfgypbvk"] * 4])
        return "".join(draws.choices(alphabet, k=draws.randint(2, 8)))

    return draws.choice([str.lower, str.upper, str.title])(" ".join(word() for _ in range(draws.randint(1, 4))))


def with_text(background: Image.Image, draws: random.Random) -> tuple[Image.Image, np.ndarray]:
    """The picture, and the share of each patch that text covers."""

    def colour() -> tuple[int, ...]:
        return draws.choice([(0, 0, 0), (255, 255, 255), tuple(draws.choices(range(256), k=3))])

    image = Image.new("RGB", background.size, colour()) if draws.random() < 0.1 else background.copy()
    mask = Image.new("F", image.size)
    for _ in range(draws.randint(0, 4)):
        size = round(max(image.size) * 0.022 * 6 ** draws.random())
        font, words, ink = ImageFont.truetype(draws.choice(FONTS), size), random_words(draws), colour()
        corner = draws.uniform(0, 0.7 * image.width), draws.uniform(0, image.height - size)
        draw = ImageDraw.Draw(image)
        box = draw.textbbox(corner, words, font)
        if draws.random() < 0.5:
            margin = size * draws.uniform(0.2, 1.5)
            panel = tuple((channel + 128) % 256 for channel in ink)
            draw.rectangle((box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin), panel)
            if draws.random() < 0.2:  # a blank panel must not pass for text
                continue
        draw.text(corner, words, ink, font)
        ImageDraw.Draw(mask).rectangle(box, 1.0)
    tilt = draws.choice([0, draws.uniform(-20, 20)])
    image = image.rotate(tilt, Image.Resampling.BILINEAR).filter(ImageFilter.GaussianBlur(draws.random()))
    return image, np.asarray(mask.rotate(tilt).resize((GRID, GRID), Image.Resampling.BOX)).ravel()


def main(questions: Path, videos: Path, output: Path) -> None:
    draws, encoder = random.Random(0), load_encoder()
    patches, labels, clips = [], [], []
    for number, clip in enumerate(Dataset(questions, videos, Cache()).questions):
        for frame in clip.frames(set(draws.sample(clip.seconds, min(4, len(clip.seconds))))):
            made = [with_text(frame.image, draws) for _ in range(PICTURES_PER_BACKGROUND)]
            tokens = encoder.tokens(np.stack([thumbnail(StillPicture(image)) for image, _ in made]))
            cover = np.concatenate([share for _, share in made])
            clear = (cover > 0.3) | ((cover == 0) & (np.arange(len(cover)) % 3 == 0))
            patches.append(tokens[:, 1:].reshape(len(cover), -1)[clear])
            labels.append(cover[clear] > 0)
            clips += [number] * int(clear.sum())
    inputs, targets, held_out = np.concatenate(patches), np.concatenate(labels), np.array(clips) % 5 == 0
    probe = LogisticRegression(C=0.001, max_iter=200).fit(inputs[~held_out], targets[~held_out])
    print(f"AUC on held-out clips: {roc_auc_score(targets[held_out], probe.decision_function(inputs[held_out])):.3f}")
    weights = {"weight": probe.coef_[0].astype(np.float32), "bias": probe.intercept_.astype(np.float32)}
    output.write_bytes(safetensors.numpy.save(weights))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
