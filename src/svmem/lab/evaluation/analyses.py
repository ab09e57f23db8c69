"""The paper's two analyses: whether kept frames hold text, and how results vary with a question's novelty."""

import os
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmem.common.progress import activity
from svmem.errors import needs_extra
from svmem.frame import Frame
from svmem.lab.data.scenario import Scenario
from svmem.lab.evaluation.metrics import grouped
from svmem.lab.evaluation.run import Record
from svmem.models.hub import loading, pretrained

SENTENCE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_NEIGHBOURS = 10
_THIRDS = ("familiar", "middling", "unfamiliar")
_OCR_SIDE, _LEAST_CONFIDENCE, _LEAST_CHARACTERS = 640, 0.8, 3


def add_text_shares(records: Sequence[Record], scenarios: Sequence[Scenario]) -> None:
    """The share of each memory's frames in which OCR reads something. The agent's own probe has no say."""
    by_scenario = grouped(records, lambda record: record.stream)
    with activity("Reading text") as update:
        for number, scenario in enumerate(scenarios, 1):
            update(f"stream {number} of {len(scenarios)}")
            times = {time for record in by_scenario[scenario.id] for time in record.frames}
            readers = {
                clip: clip.derive("ocr", [version("rapidocr"), _OCR_SIDE], seconds, _read_text)
                for clip, seconds in scenario.seconds_by_clip(times).items()
            }
            located = {time: scenario.locate(time) for time in times}
            has_text = {time: bool(readers[clip](second)) for time, (clip, second) in located.items()}
            for record in by_scenario[scenario.id]:
                record.text_share = fmean([has_text[time] for time in record.frames] or [0])


def add_novelty(records: Sequence[Record], scenarios: Sequence[Scenario], training_questions: Sequence[str]) -> None:
    """Sort the questions into thirds, by their mean distance to the nearest training questions."""
    texts = {ask.question.id: ask.question.text for scenario in scenarios for ask in scenario.asks}
    with activity("Comparing questions"):
        known = _embed(training_questions)
        nearest = min(_NEIGHBOURS, len(known))
        similarity = [np.partition(known @ asked, -nearest)[-nearest:].mean() for asked in _embed(list(texts.values()))]
    ranks = np.argsort(np.argsort(np.negative(similarity), kind="stable"))
    thirds = {name: _THIRDS[3 * rank // len(ranks)] for name, rank in zip(texts, ranks, strict=True)}
    for record in records:
        record.novelty = thirds[record.question]


@cache
def load_ocr() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime reports usage unless this is set before it loads
    with needs_extra("ocr"):
        from rapidocr import RapidOCR
    return RapidOCR(params={"Global.log_level": "error", "Global.use_cls": False, "Det.limit_type": "max"})


def _read_text(frame: Frame) -> bytes:
    found = load_ocr()(frame.within(_OCR_SIDE))
    lines = zip(found.txts or (), found.scores or (), strict=True)
    legible = [text for text, confidence in lines if confidence >= _LEAST_CONFIDENCE]
    return "\n".join(text for text in legible if len(text.strip()) >= _LEAST_CHARACTERS).encode()


def _embed(texts: Sequence[str]) -> NDArray[np.float32]:
    import torch
    from transformers import AutoModel, AutoTokenizer

    with loading("sentence model", SENTENCE_MODEL):
        model = pretrained(AutoModel.from_pretrained, SENTENCE_MODEL, use_safetensors=True)
        tokenizer = pretrained(AutoTokenizer.from_pretrained, SENTENCE_MODEL)
    sums = []
    with torch.inference_mode():
        for start in range(0, len(texts), 64):
            inputs = tokenizer(list(texts[start : start + 64]), padding=True, truncation=True, return_tensors="pt")
            sums.append((model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]).sum(dim=1))
    return torch.nn.functional.normalize(torch.cat(sums)).numpy()
