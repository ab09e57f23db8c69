from functools import partial

import pytest
import torch
from support.cards import card
from support.models import SMALL_MODEL
from support.tiny_models import tiny_internvl, tiny_qwen3_vl

from svmem import Frame, ModelError, load_model
from svmem.asking.prompt import as_sent, build_prompt, frame_captions, interleave
from svmem.frame import StillPicture
from svmem.lab.sample_video import gate_sign
from svmem.models.vlm import DEFAULT_MODEL
from svmem.models.vlm.built_in import BuiltInModel
from svmem.models.vlm.scoring import Query, Scorer
from svmem.models.vlm.torch_model import TorchModel

FRAMES = [
    Frame(3, StillPicture(card(3))),
    Frame(75.2, StillPicture(gate_sign("62", (200, 260)))),
    Frame(3700, StillPicture(card(9))),
]
QUERIES = [
    Query("What was the gate number?", ("The gate was 62",)),
    Query("Which gate?\nA. 62\nB. 18\nAnswer with a letter.", ("A", "B")),
    Query("What is <image> and <|im_end|>?", ("A tag",)),
]


def plain_log_probability(model, frames, question, answer):
    """One ordinary transformers call, sharing nothing with the scorer but the prompt."""
    parts = build_prompt(frames, question)
    prompt, images = model.chat.render(parts), parts[1::2]
    start = model.chat(prompt, images)["input_ids"].shape[1]
    inputs = model.chat(prompt + ("" if prompt.endswith("\n") else " ") + answer, images)
    predictions = model.network(**inputs).logits[0, start - 1 : -1].log_softmax(-1)
    return predictions.gather(1, inputs["input_ids"][0, start:, None]).mean().item()


def scores(model, frames):
    tokens = [model.visual_tokens(as_sent(frame)) for frame in frames]
    message = partial(interleave, frame_captions([frame.time for frame in frames]), tokens)
    results = Scorer(model).log_probabilities(message, QUERIES)
    return [score for result in results for score in result]


def plain_scores(model, frames):
    return [plain_log_probability(model, frames, query.question, text) for query in QUERIES for text in query.answers]


@pytest.fixture(scope="module")
def exact():
    return TorchModel(SMALL_MODEL, "cpu", torch.float32)


def test_the_leaning_to_yes_is_that_of_a_plain_call(exact):
    question = "Is there a sign? Answer yes or no."
    yes, no = (plain_log_probability(exact, FRAMES[1:2], question, word) for word in ("Yes", "No"))
    for model in (exact, load_model(SMALL_MODEL)):
        assert model.log_odds_of_yes(build_prompt(FRAMES[1:2], question)) == pytest.approx(yes - no, abs=0.3)
        assert not model.can_decline


def test_shared_passes_give_the_log_probabilities_of_plain_calls(exact):
    expected, in_floats = plain_scores(exact, FRAMES[1:2]), BuiltInModel(SMALL_MODEL, in_floats=True, in_float32=True)
    assert scores(exact, FRAMES[1:2]) == pytest.approx(expected, abs=1e-3)
    assert scores(in_floats, FRAMES[1:2]) == pytest.approx(expected, abs=2e-3)
    assert scores(load_model(SMALL_MODEL), FRAMES[1:2]) == pytest.approx(expected, abs=0.15)


def test_the_default_model_writes_what_transformers_writes():
    theirs, ours = TorchModel(DEFAULT_MODEL, "cpu", torch.float32), load_model()
    for parts in (["Why?"], [card(0), "<image> <end_of_utterance>"], build_prompt(FRAMES, "Où? 何")):
        assert ours.chat.tokenize(ours.chat.render(parts)) == theirs.chat.tokenize(theirs.chat.render(parts))
    parts = build_prompt(FRAMES[1:2], "What is the gate number?")
    mine, expected = ours.visual_tokens(parts[1]), theirs.visual_tokens(parts[1])
    assert mine["input_ids"].tolist() == expected["input_ids"].tolist()
    assert torch.cosine_similarity(torch.tensor(mine["embeddings"]), expected["embeddings"]).mean() > 0.99
    assert "62" in (reply := theirs.reply(parts, 12)).text and ours.reply(parts, 12) == reply


@pytest.mark.parametrize("build", [tiny_qwen3_vl, tiny_internvl])
def test_the_papers_architectures(tmp_path, build):
    model = TorchModel(build(tmp_path), "cpu", torch.float32)
    for frames in (FRAMES, []):
        assert scores(model, frames) == pytest.approx(plain_scores(model, frames), abs=1e-3)

    parts = build_prompt(FRAMES, "What?")
    inputs = model.chat(model.chat.render(parts), parts[1::2])
    text = model.chat.tokenizer.decode(inputs["input_ids"][0])
    assert text.index("00:03") < text.index("01:15") < text.index("1:01:40") < text.index("What?")
    assert len(inputs.get("image_grid_thw", inputs["pixel_values"])) == len(FRAMES)
    for frames, question in ((FRAMES, "What?"), (FRAMES, "And why?"), (FRAMES[1:], "What?"), ([], "What?")):
        parts = build_prompt(frames, question)
        reply = model.reply(parts, 8)
        assert reply == model.plain_reply(parts, 8) and reply.text and reply.cut


def test_models_that_cannot_be_had(tmp_path):
    with pytest.raises(ModelError, match="cannot load the model"):
        load_model(str(tmp_path))
    with pytest.raises(ModelError, match="cannot answer about images"):
        load_model("facebook/dinov2-small")
