"""With Whisper and the passage model themselves."""

import json
import re

import numpy as np
import pytest
from support.cameras import wait_until
from support.datasets import write_rows
from support.servers import completion, scripted_server
from support.serving import serving
from support.speech import beeping_video, ffmpeg, spoken, srt

from svmem import Memory, SpeechWarning
from svmem.models.hub import pretrained, pretrained_tokenizer
from svmem.models.matching.passages import PASSAGE_MODEL, embed_question
from svmem.models.speech import DEFAULT_SPEECH_MODEL, decoding
from svmem.models.speech.spectrogram import log_mel
from svmem.models.speech.whisper import load_whisper

WORDS = "The essay was due in February, but I am extending the deadline to March. Next week our guest is from Norway."


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    return beeping_video(tmp_path_factory.mktemp("talk") / "talk.mp4", 12, sound=spoken(WORDS))


def plain(text):
    return re.findall(r"\w+", text.lower())


@pytest.mark.torch
def test_the_graphs_give_what_transformers_gives(talk, tmp_path):
    import torch
    from transformers import AutoFeatureExtractor, AutoModel, WhisperForConditionalGeneration

    wave = np.fromfile(ffmpeg("-i", talk, "-ac", 1, "-ar", 16000, "-f", "f32le", tmp_path / "raw"), np.float32)
    extractor, whisper = (
        pretrained(AutoFeatureExtractor.from_pretrained, DEFAULT_SPEECH_MODEL),
        load_whisper(DEFAULT_SPEECH_MODEL),
    )
    features = extractor(wave, sampling_rate=16000, return_tensors="pt").input_features
    assert np.abs(log_mel(wave, 80) - features[0].numpy()).max() < 0.01
    tokens = [whisper.start, whisper.languages[0], whisper.transcribe, whisper.time_zero]
    tokens += whisper.tokenizer.encode(f" {WORDS}", add_special_tokens=False).ids
    with torch.inference_mode(), whisper.hearing(wave) as decode:
        peer = pretrained(WhisperForConditionalGeneration.from_pretrained, DEFAULT_SPEECH_MODEL)
        theirs = peer(features, decoder_input_ids=torch.tensor([tokens])).logits[0].softmax(-1)
        ours = torch.tensor(np.array(list(map(decode, tokens)))).softmax(-1)
        assert (ours - theirs).abs().sum(-1).mean() < 0.06

        model = pretrained(AutoModel.from_pretrained, PASSAGE_MODEL, dtype=torch.float32)
        for text in (WORDS, "試験はいつですか"):
            ids = pretrained_tokenizer(PASSAGE_MODEL)(text, return_tensors="pt")
            first = model(**ids).last_hidden_state[0, 0]
            assert embed_question(text) @ (first / first.norm()).numpy() > 0.999


def test_watching_and_asking_what_was_said(svmem, talk, tmp_path):
    heard = json.loads(svmem("watch", talk, "-o", "out", "--selector", "fifo", "--json").stdout)["transcript"]
    assert plain(" ".join(one["text"] for one in heard)) == plain(WORDS) and 2 < heard[0]["start"] < 3.5
    assert {path.suffix for path in (tmp_path / "out").glob("*/*")} == {".jpg", ".json"}
    with scripted_server(lambda body: completion("Norway.")) as (url, requests):
        asked = svmem("ask", "out", "Which country does the visitor come from?", "--base-url", url, "--json")
    assert json.loads(asked.stdout)["transcript"] == heard and "from Norway" in json.dumps(requests[0][1])


@pytest.mark.long
def test_music_gives_no_words_and_japanese_stays_japanese(footage, tmp_path):
    def heard(name, start, seconds):
        cut = ffmpeg("-ss", start, "-i", footage / f"../long/real/{name}.mp4", "-t", seconds, *fast, tmp_path / "a.mkv")
        return "".join(one.text for one in Memory(1, "fifo", archive=0).watch(cut).transcript)

    fast = ["-s", "64x48", "-c:a", "pcm_s16le"]
    assert heard("big-buck-bunny", 240, 55) == ""
    assert len(re.findall("[\u3040-\u30ff]", heard("react-jsx-lecture-japanese", 60, 12))) > 15


@pytest.mark.parametrize(
    ("words", "looped"), [([1, 2] * 5, 0), ([9] + [1] * 21, 20), ([9] + [*range(8)] * 4, 24), ([*range(8)] * 3, 0)]
)
def test_a_loop_is_cut_to_its_first_turn(words, looped):
    assert decoding._looped(words) == looped


def test_a_model_that_is_no_whisper_is_named(talk):
    with pytest.warns(SpeechWarning, match="dinov2-small is not a Whisper"):
        assert Memory(1, "fifo", archive=0).watch(talk, speech_model="facebook/dinov2-small").seen == 12


@pytest.mark.long
def test_a_server_listens_to_the_stream_that_it_is_told_to(talk, tmp_path):
    source = f"source = {json.dumps(str(talk))}\nrealtime = true\n"
    (tmp_path / "streams.toml").write_text(f"[streams.hall]\n{source}speech = true\n[streams.door]\n{source}")
    with serving("--config", tmp_path / "streams.toml", "--selector", "fifo", "-o", tmp_path / "out") as client:
        wait_until(lambda: all(one["seen"] for one in client.get("/streams").json()))
        assert [one["listening"] for one in client.get("/streams").json()] == [True, False]
        wait_until(lambda: client.get("/streams/hall").json()["state"] == "ended")
        assert "norway" in plain(client.get("/streams/hall/transcript").json()[-1]["text"])
        assert client.get("/streams/door/transcript").json() == []
        assert client.delete("/streams/hall").is_success and not (tmp_path / "out/hall").exists()


def run_eval(svmem, questions, videos, *options):
    with scripted_server(lambda body: completion("A")) as (url, requests):
        command = ["eval", questions, "--videos", videos, "--selectors", "uniform,no-frames", "--base-url", url]
        results = json.loads(svmem(*command, "--json", *options).stdout)["results"]
    return results, [body["messages"][-1]["content"][-1]["text"] for _, body in requests]


@pytest.mark.long
def test_eval_scores_speech_by_passage_and_lets_nothing_later_in(svmem, talk, tmp_path):
    (tmp_path / "talk.mp4").write_bytes(talk.read_bytes())
    (tmp_path / "talk.en.srt").write_text(srt([(1, 3, "Bring gloves."), (8, 11, "The code is 4711.")]))
    common = {"video": "talk.mp4", "kind": "speech", "options": ["x", "y"], "answer": "x", "ask_at": 9}
    asked = [("What must we bring?", [1, 3], False), ("Which number opens it?", [8, 11], True)]
    write_rows(
        tmp_path / "q.jsonl", [common | {"question": q, "evidence": [[e]], "paraphrase": p} for q, e, p in asked]
    )
    (uniform, blind), prompts = run_eval(svmem, "q.jsonl", ".", "--subtitles")
    assert (uniform["speech_recall"], uniform["of_paraphrases"], uniform["recall"]) == (0.5, 0, None)
    assert "speech_recall" not in blind and sum("gloves" in one for one in prompts) == 2 and "4711" not in str(prompts)


@pytest.mark.parametrize(
    ("row", "video", "name", "content"),
    [
        (
            {"videoID": "-a", "question_id": "1", "options": ["A. x", "B. y"], "answer": "A"},
            "data/-a.mp4",
            "subtitle/-a.srt",
            srt([(2, 4, '<font color="white" size=".72c">Bring gloves.</font>')]),
        ),
        *(
            (
                {"id": "1", "video_path": "z.mp4", "candidates": ["x", "y"], "correct_choice": 0, "duration_group": 15}
                | {"subtitle_path": "z_en.json", "starting_timestamp_for_subtitles": 60},
                "videos/z.mp4",
                "subtitles/z_en.json",
                json.dumps(cues),
            )
            for cues in (
                [{"start": "00:01:02.000", "end": "00:01:04.000", "line": "Bring gloves."}],
                [
                    {"timestamp": [5.0, 9.0], "text": "Before it."},
                    {"timestamp": [62.0, None], "text": " Bring gloves."},
                ],
            )
        ),
    ],
    ids=["Video-MME", "LongVideoBench", "LongVideoBench in chunks"],
)
def test_the_benchmarks_subtitles_as_they_are_published(talk, tmp_path, row, video, name, content):
    from svmem import InputError
    from svmem.common.cache import Cache
    from svmem.lab.data.dataset import Dataset
    from svmem.lab.data.transcripts import check_subtitles, passages_of_stream

    for path in (video, name):
        (tmp_path / path).parent.mkdir()
    (tmp_path / video).write_bytes(talk.read_bytes())
    (tmp_path / "q.json").write_text(json.dumps([row | {"question": "What must we bring?"}]))
    for videos in (tmp_path, (tmp_path / video).parent):
        (scenario,) = Dataset(tmp_path / "q.json", videos, Cache()).single_scenarios()
        with pytest.raises(InputError, match=name):
            check_subtitles([scenario])
        (tmp_path / name).write_text(content)
        assert [(one.start, one.text) for one in passages_of_stream(scenario, True, None)] == [(2, "Bring gloves.")]
        assert passages_of_stream(scenario, None, None) == []
        (tmp_path / name).unlink()
