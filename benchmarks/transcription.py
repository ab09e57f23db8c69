"""Whisper in svmem beside transformers' pipeline, on the Linux tutorial; and what it makes of silence and of music.

python -m benchmarks.transcription TRACKS [--speech-model NAME]

Every model is loaded and warm before it is timed. svmem's time includes decoding the file's sound, and the pipeline's
does not. Both texts go through Whisper's English normaliser.
"""

import math
import time

import jiwer
import numpy as np
from transformers import pipeline

from benchmarks.common import parser
from svmem import Source
from svmem.models.catalog import revision_of
from svmem.models.speech import DEFAULT_SPEECH_MODEL
from svmem.models.speech.transcriber import Transcriber
from svmem.sound import SAMPLE_RATE, Sound
from svmem.sources.soundtrack import Soundtrack
from svmem.sources.subtitles import read_subtitles

TUTORIAL, FILM = "linux-basic-commands-tutorial", "big-buck-bunny"
PEERS = {"the pipeline": {}, "the pipeline, greedy": {"generate_kwargs": {"num_beams": 1}}}


def sounds_of(video):
    with (source := Source(video)).opened() as feed:
        soundtrack = Soundtrack(source, feed, False, True, -math.inf)
    return (one for one in soundtrack.heard() if isinstance(one, Sound))


def transcribed(sounds, model):
    transcriber = Transcriber(model)
    passages = [passage for sound in sounds for passage in transcriber.hear(sound)] + transcriber.finish()
    return " ".join(passage.text for passage in passages)


def main(tracks, speech_model):
    video = tracks / f"real/{TUTORIAL}.mp4"
    wave = np.concatenate([sound.wave for sound in sounds_of(video)])
    peer = pipeline("automatic-speech-recognition", speech_model, revision=revision_of(speech_model), device="cpu")
    truth = " ".join(cue.text for cue in read_subtitles(tracks / f"real/transcripts/{TUTORIAL}.vtt"))
    peer(wave[: 5 * SAMPLE_RATE])
    transcribed([Sound(0, wave[: 5 * SAMPLE_RATE])], speech_model)

    def measure(name, transcribe):
        began = time.perf_counter()
        text, seconds = transcribe(), time.perf_counter() - began
        errors = jiwer.wer(*map(peer.tokenizer.normalize, (truth, text)))
        print(f"{name}: word error rate {errors:.1%}, in {seconds:.1f} s for {len(wave) / SAMPLE_RATE:.0f} s")
        return seconds

    ours = measure("svmem", lambda: transcribed(sounds_of(video), speech_model))
    for name, options in PEERS.items():
        theirs = measure(name, lambda options=options: peer(wave, return_timestamps=True, **options)["text"])
        print(f"svmem's time over that: {ours / theirs:.2f}", flush=True)

    hiss = np.random.default_rng(0).normal(0, 0.003, 600 * SAMPLE_RATE).astype(np.float32)
    for name, sounds in (
        ("ten minutes of silence", [Sound(0, 0 * hiss)]),
        ("ten minutes of a microphone's hiss", [Sound(0, hiss)]),
        ("the film", sounds_of(tracks / f"real/{FILM}.mp4")),
    ):
        print(f"words in {name}: {transcribed(sounds, speech_model).split()}")


if __name__ == "__main__":
    options = parser(__doc__, "tracks")
    options.add_argument("--speech-model", default=DEFAULT_SPEECH_MODEL)
    main(**vars(options.parse_args()))
