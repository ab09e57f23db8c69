import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageDraw
from skimage import data

from svmem.common.drawing import font
from svmem.frame import StillPicture
from svmem.models.hub import pretrained, pretrained_tokenizer
from svmem.models.matching import ocr
from svmem.models.matching.image_text import IMAGE_TEXT_MODEL, embed_caption, embed_picture
from svmem.models.matching.sentences import SENTENCE_MODEL, embed_sentence

TEXTS = ["A yellow bus", "黄色いバスはいつ来ましたか", "very " * 200]


def cosine(ours, theirs):
    return float(ours @ (vector := theirs.ravel().numpy()) / np.linalg.norm(vector))


@pytest.mark.torch
def test_the_graphs_give_what_transformers_gives():
    import torch
    from transformers import AutoModel

    def loaded(name):
        return pretrained(AutoModel.from_pretrained, name), pretrained_tokenizer(name)

    (siglip, captions), (bert, sentences) = loaded(IMAGE_TEXT_MODEL), loaded(SENTENCE_MODEL)
    picture = Image.fromarray(data.coffee()).resize((224, 224))
    with torch.inference_mode():
        pixels = torch.tensor(np.asarray(picture) / 127.5 - 1).float().permute(2, 0, 1)[None]
        cosines = [cosine(embed_picture(StillPicture(picture)), siglip.get_image_features(pixels).pooler_output)]
        for text in TEXTS:
            ids = captions(text.lower(), padding="max_length", max_length=64, truncation=True, return_tensors="pt")
            cosines += [cosine(embed_caption(text), siglip.get_text_features(ids["input_ids"]).pooler_output)]
            states = bert(**sentences(text, max_length=128, truncation=True, return_tensors="pt")).last_hidden_state
            cosines += [cosine(embed_sentence(text), states.mean(dim=1))]
    assert min(cosines) > 0.995


def test_columns_are_read_in_turn_and_only_a_line_that_changed_is_read_again(monkeypatch):
    def board(gate):
        draw = ImageDraw.Draw(picture := Image.new("RGB", (640, 240), "white"))
        draw.text((20, 30), f"Departures\nGate {gate}", "black", font(30))
        draw.text((400, 30), "Arrivals\nBelt 5", "black", font(30))
        return picture

    reader, lines_read, read = ocr.TextReader(), [], ocr._read_line
    monkeypatch.setattr(ocr, "_read_line", lambda *given: lines_read.append(read(*given)) or lines_read[-1])
    assert reader.read(board(18)) == ["Departures", "Gate 18", "Arrivals", "Belt 5"]
    assert reader.read(board(13)) == ["Departures", "Gate 13", "Arrivals", "Belt 5"] and lines_read[4:] == ["Gate 13"]
    assert reader.read(Image.new("RGB", (3, 900))) == []


@pytest.mark.torch
def test_a_tokenizer_is_fetched_though_the_rest_of_its_model_is_here(tmp_path):
    script = """
from svmem.lab.evaluation.analyses import SENTENCE_MODEL
from svmem.models.hub import model_file, pretrained_tokenizer
model_file(SENTENCE_MODEL, "config.json")
assert pretrained_tokenizer(SENTENCE_MODEL).tokenize("a red bus") == ["a", "red", "bus"]
"""
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"HF_HUB_CACHE": str(tmp_path)}, check=True)
