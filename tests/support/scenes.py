"""Door cameras and slides as pictures, small enough to go through the real encoder in a test."""

import numpy as np
from PIL import Image, ImageDraw
from skimage import data

from svmem.common.drawing import font

SIZE = (320, 180)


def door(visits, seconds, background="coffee"):
    """A clock, noise, clouds and a swaying corner. `visits` are the seconds at which someone comes, for four."""
    random = np.random.default_rng(0)
    if background == "wall":
        view = np.linspace(90, 150, SIZE[0])[None, :, None].repeat(SIZE[1], 0).repeat(3, 2).astype(np.uint8)
    else:
        view = np.asarray(Image.fromarray(getattr(data, background)()).resize(SIZE))
    figure, noise = Image.fromarray(data.astronaut()[:400, 100:330]), random.normal(0, 2, (8, *view.shape))
    for second in range(seconds):
        pixels = view.copy()
        pixels[:40, -60:] = np.roll(view, random.integers(-2, 3, 2), (0, 1))[:40, -60:]
        picture = Image.fromarray(pixels)
        for number, start in enumerate(visits):
            if start <= second < start + 4:
                height = 22 + 7 * (number % 4)
                place = 20 + number * 67 % 250 + 3 * (second - start), 60 + number * 29 % 70
                picture.paste(figure.resize((height // 2, height)), place)
        lit = np.asarray(picture) * (0.9 + 0.1 * np.sin(second / 15))
        picture = Image.fromarray((lit + noise[second % 8]).clip(0, 255).astype(np.uint8))
        ImageDraw.Draw(picture).text((4, 3), f"14:{second // 60:02}:{second % 60:02}", "white", font(11))
        yield picture


def slide(number, bullets, second):
    """One template, with a presenter who never keeps still."""
    picture, words = Image.new("RGB", SIZE, "white"), np.random.default_rng(number)
    draw = ImageDraw.Draw(picture)
    draw.rectangle((0, 0, 320, 24), "navy")
    draw.text((8, 4), f"Lecture 3, part {number}", "white", font(13))
    for line in range(bullets):
        text = " ".join("".join(words.choice(list("aeilmnorstw"), words.integers(2, 9))) for _ in range(4))
        draw.text((14, 36 + 24 * line), f"- {text}", "black", font(13))
    picture.paste(Image.fromarray(data.astronaut()).rotate(second * 37 % 30).resize((40, 30)), (280, 150))
    return picture


def porch(visitor=None, step=0):
    """A view that stands quite still, with the astronaut or the cat in it."""
    picture = Image.fromarray(data.brick()).convert("RGB").resize((640, 360))
    if visitor:
        figure = data.astronaut()[:400, 50:380] if visitor == "astronaut" else data.chelsea()[:, 80:380]
        picture.paste(Image.fromarray(figure).resize((170, 200)), (200 + 12 * step, 120))
    return picture


def visits_to_the_porch(*visitors):
    """A frame for each second. They come at 6, 16 and so on, each for three seconds."""
    return [porch(one if second in (6, 7, 8) else None, second) for one in visitors for second in range(10)] + [
        porch()
    ] * 3
