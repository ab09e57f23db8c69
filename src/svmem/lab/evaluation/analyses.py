"""The paper's two analyses: whether kept frames hold text, and how results vary with a question's novelty."""

from collections.abc import Sequence
from importlib.metadata import version
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from svmem.common.progress import activity
from svmem.errors import needs_extra
from svmem.frame import Frame
from svmem.lab.data.scenario import Scenario
from svmem.lab.evaluation.metrics import grouped
from svmem.lab.evaluation.run import Record
from svmem.models.hub import loading, pretrained, pretrained_tokenizer
from svmem.models.matching.description import DESCRIPTION_VERSION
from svmem.models.matching.ocr import TextReader

SENTENCE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_NEIGHBOURS = 10
_THIRDS = ("familiar", "middling", "unfamiliar")
_LEAST_CHARACTERS = 3


def add_text_shares(records: Sequence[Record], scenarios: Sequence[Scenario]) -> None:
    """The share of each memory's frames in which OCR reads something. The agent's own probe has no say."""
    by_scenario = grouped(records, lambda record: record.stream)
    with activity("Reading text") as update:
        for number, scenario in enumerate(scenarios, 1):
            update(f"stream {number} of {len(scenarios)}")
            times = {time for record in by_scenario[scenario.id] for time in record.frames}
            readers = {
                clip: clip.derive("ocr", [version("rapidocr"), DESCRIPTION_VERSION], seconds, _read_text)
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


def _read_text(frame: Frame) -> bytes:
    return "\n".join(line for line in TextReader().read(frame.image) if len(line) >= _LEAST_CHARACTERS).encode()


def _embed(texts: Sequence[str]) -> NDArray[np.float32]:
    with needs_extra("eval"):
        import torch
        from transformers import AutoModel

    with loading("sentence model", SENTENCE_MODEL):
        model = pretrained(AutoModel.from_pretrained, SENTENCE_MODEL, use_safetensors=True)
        tokenizer = pretrained_tokenizer(SENTENCE_MODEL)
    sums = []
    with torch.inference_mode():
        for start in range(0, len(texts), 64):
            inputs = tokenizer(list(texts[start : start + 64]), padding=True, truncation=True, return_tensors="pt")
            sums.append((model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]).sum(dim=1))
    return torch.nn.functional.normalize(torch.cat(sums)).numpy()
