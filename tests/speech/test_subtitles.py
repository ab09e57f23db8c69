import shutil
import warnings

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.speech import beeping_video, ffmpeg, hear_beeps, rows, srt

from svmem import InputError, Memory, Source, SpeechWarning, VideoWarning
from svmem.sources.subtitles import passages_of, read_subtitles

CUES = [(1.0, 3.0, "The café is shut, as a < b & c > d."), (4.0, 6.5, "It opened in 2016"), (7.0, 9.0, "Use {name}.")]
VTT = """WEBVTT
Kind: captions

STYLE
::cue { color: red }

intro
00:01.000 --> 00:03.000 align:start position:0%
<c.yellow>The café</c><00:00:01.500> is<00:00:02.000> shut, as a &lt; b &amp; c &gt; d.

NOTE checked
by nobody

5d1c-4b/12-0
00:04.000 --> 00:06.500
It&nbsp;opened in
2016

00:07.000 --> 00:09.000
<i>Use</i> {name}.

00:09.000 --> 00:10.000
\u266a"""
ASS = r"""[Script Info]
ScriptType: v4.00+

[V4+ Styles]

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:00:04.00,0:00:06.50,Default,,0,0,0,,{\an8}It opened\Nin {\i1}2016
Dialogue: 1,0:00:04.00,0:00:06.50,Default,,0,0,0,,{\blur3}It opened\Nin 2016
Comment: 0,0:00:05.00,0:00:06.00,Default,,0,0,0,,Check this
Dialogue: 0,0:00:05.00,0:00:06.00,Default,,0,0,0,,{\p1}m 0 0 l 100 0
Dialogue: 0,0:00:01.00,0:00:03.00,Default,,0,0,0,,The café is shut, as a < b & c > d.
"""


def watched(*sources, **options):
    return Memory(4, "fifo", archive=0).watch(sources, **options)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return beeping_video(tmp_path_factory.mktemp("clip") / "clip.mp4", 10)


@pytest.fixture
def video(clip, tmp_path):
    return shutil.copy(clip, tmp_path / "talk.mp4")


@pytest.mark.parametrize(
    "data",
    [
        *(srt(CUES).replace("\n", "\r\n").encode(name) for name in ("utf-8-sig", "utf-16", "cp1252")),
        srt(CUES).replace("\n\n", "\n").replace("\n", "\r").encode(),
        srt(CUES).replace("The café", '{\\an8}<font color="red"><B>The cafe\u0301</B></font>').encode(),
        srt(CUES).replace("It opened", "\u200e\x1b[32mIt\x1b[0m opened").encode(),
        VTT.encode(),
    ],
    ids=["bom", "utf-16", "cp1252", "no blank lines", "styled", "controls", "vtt"],
)
def test_files_as_people_have_them_read_as_a_clean_one(tmp_path, data):
    (tmp_path / "a.srt").write_bytes(data)
    assert rows(read_subtitles(tmp_path / "a.srt")) == CUES


def test_ass_without_its_comments_drawings_and_layers(tmp_path):
    (tmp_path / "a.ass").write_text(ASS)
    assert rows(read_subtitles(tmp_path / "a.ass")) == CUES[:2]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Экзамен будет девятого февраля."),
        ("cp932", "試験は二月九日です。"),
        ("cp1250", "Proszę przyjść jutro."),
    ],
)
def test_other_code_pages(tmp_path, encoding, text):
    (tmp_path / "a.srt").write_bytes(srt([(1, 2, text)]).encode(encoding))
    assert rows(read_subtitles(tmp_path / "a.srt")) == [(1, 2, text)]


@given(st.lists(st.integers(1, 7), min_size=1, max_size=8), st.sampled_from(["flashes", "two", "three", "words"]))
def test_rolling_captions_give_each_word_once(lengths, style):
    lines = [" ".join(f"w{line}x{word}" for word in range(length)) for line, length in enumerate(lengths)]
    cues = []
    for number, line in enumerate(lines):
        above, words = lines[max(0, number - (2 if style == "three" else 1)) : number], line.split()
        counts = range(1, len(words) + 1) if style == "words" else [len(words)]
        cues += [(1, "\n".join([*above, " ".join(words[:count])])) for count in counts]
        cues += [(0.01, f"{line}\n ")] * (style == "flashes")
    ends = [sum(length for length, _ in cues[: number + 1]) for number in range(len(cues))]
    passages = passages_of((end - length, end, text) for end, (length, text) in zip(ends, cues, strict=True))
    assert " ".join(passage.text for passage in passages) == " ".join(lines)


def test_what_is_really_said_twice_stays_and_a_speaker_is_named():
    cues = [(0, 1, "No."), (1, 2, "No."), (2, 3, "No. I will not."), (9, 10, "No. I will not.")]
    assert rows(passages_of([*cues, (11, 12, "<v Ann Lee>Why?</v>")])) == [*cues, (11, 12, "Ann Lee: Why?")]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"Dear all,\nhello", "no subtitles that can be read"),
        (b"WEBVTT\n", "no subtitles with any text"),
        (bytes(range(256)) * 9, "not text"),
        (srt(CUES).replace("00:00:04,000", "0:04").encode(), "1 line whose times cannot be read"),
    ],
    ids=["prose", "empty", "binary", "mistyped"],
)
def test_a_bad_file_is_an_error_if_named_and_passed_over_if_found(video, monkeypatch, data, cause):
    hear_beeps(monkeypatch)
    video.with_suffix(".srt").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        watched(video, subtitles=video.with_suffix(".srt"))
    with pytest.warns(VideoWarning, match=cause):
        assert watched(video).transcript[0].text == "word0"


@pytest.mark.parametrize(
    ("names", "chosen"),
    [
        (["talk.en.vtt"], 0),
        (["Talk.mp4.SRT"], 0),
        (["talk.en-US.srt", "talk.srt"], 1),
        (["talk.de.srt", "talk.en.forced.srt", "talk.eng.srt"], 2),
        (["talk.part2.srt", "talk2.srt", "talk.old.en.srt", "talk.old.mkv"], None),
    ],
)
def test_which_file_beside_it_counts(video, names, chosen):
    for name in names:
        video.with_name(name).write_text(srt([(1, 2, name)]))
    with warnings.catch_warnings(record=True) as warned:
        texts = [passage.text for passage in watched(video, speech=False).transcript]
    assert texts == ([] if chosen is None else [names[chosen]]) and len(warned) == (chosen == 2)
    assert watched(video, subtitles=False, speech=False).transcript == []


@pytest.mark.parametrize(("name", "codec"), [("a.mkv", "ass"), ("a.mkv", "srt"), ("a.mp4", "mov_text")])
def test_a_track_in_the_file_goes_before_the_sound(video, tmp_path, monkeypatch, name, codec):
    windows, cues = hear_beeps(monkeypatch), [(1.0, 3.0, "The café,\n<i>at last</i>"), (4.0, 6.5, "Yes, 2, 3")]
    (tmp_path / "cues.txt").write_text(srt(cues))
    muxed = ffmpeg("-i", video, "-f", "srt", "-i", tmp_path / "cues.txt", "-c", "copy", "-c:s", codec, tmp_path / name)
    passages = watched(muxed).transcript
    assert [one.text for one in passages] == ["The café, at last", "Yes, 2, 3"] and windows == []
    assert [time for one in passages for time in (one.start, one.end)] == pytest.approx([1, 3, 4, 6.5], abs=0.1)


def test_a_playlist_a_late_picture_a_clock_and_a_longer_cut(video, tmp_path):
    late = ffmpeg(
        "-itsoffset", 2, "-i", video, "-i", video, "-map", "0:v", "-map", "1:a", "-c", "copy", tmp_path / "b.mkv"
    )
    for path in (video, late):
        path.with_suffix(".srt").write_text(srt([(3, 4, path.stem), (60, 61, "Of another cut")]))
    passages = watched(video, late, start=1e9).transcript
    assert [one.text for one in passages] == ["talk", "b"]
    assert [(one.start, one.clock - 1e9) for one in passages] == [(3, 3), pytest.approx((11, 11), abs=0.1)]
    with pytest.raises(InputError, match="for one recording"):
        watched(video, late, subtitles=video.with_suffix(".srt"))


@pytest.mark.parametrize("until", [0.5, 3, 5, 6.7])
def test_nothing_later_leaks_and_resuming_gives_the_rest(video, tmp_path, until):
    cues = [(1.0, 8.0, "A long one"), *CUES]
    video.with_suffix(".srt").write_text(srt(cues))
    watched(video, until=until).save(tmp_path / "out")
    memory = Memory.load(tmp_path / "out")
    assert rows(memory.transcript) == [cue for cue in CUES if cue[1] <= until]
    for _ in range(2):
        assert sorted(rows(memory.watch(video, resume=True).transcript)) == sorted(cues)


def test_subtitles_that_cannot_be_used_are_not_passed_over_in_silence(video, monkeypatch):
    hear_beeps(monkeypatch)
    (path := video.with_suffix(".srt")).write_text(srt([(3601, 3602, "On an editor's timeline")]))
    with pytest.warns(VideoWarning, match="after the end"):
        memory = watched(video)
    path.write_text(srt(CUES))
    with pytest.warns(SpeechWarning, match="--overwrite"):
        assert memory.watch(video, resume=True, subtitles=path).transcript[0].text == "word0"


def test_a_file_that_is_played_live_gives_its_subtitles_as_they_end(tmp_path):
    video, seen = beeping_video(tmp_path / "a.mp4", 3), []
    video.with_suffix(".srt").write_text(srt([(0.2, 0.8, "One"), (2.2, 2.8, "Two")]))
    memory = Memory(4, "fifo", archive=0)
    memory.watch(Source(video, realtime=True), on_frame=lambda _: seen.append(len(memory.transcript)))
    assert seen[1:] == [1, 2] and memory.transcript[1].clock == pytest.approx(memory.frames[2].clock + 0.2, abs=0.1)
