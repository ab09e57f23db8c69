"""Videos that speak, and stand-ins for the models: to these, word N is a beep whose pitch tells N."""

import subprocess
import zlib

import numpy as np

from svmem.models.matching import passages
from svmem.models.speech import decoding, whisper
from svmem.models.speech.decoding import Decoded, Phrase
from svmem.sound import SAMPLE_RATE

ENCODING = ["-c:v", "libx264", "-preset", "veryfast", "-pix_fmt", "yuv420p", "-g", "20"]


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True, stdin=subprocess.DEVNULL)
    return arguments[-1]


def beeps(first=0, rate=44100):
    """Word `first + n` lasts from 2n + 0.5 to 2n + 1.1 s."""
    return f"aevalsrc='0.3*sin(2*PI*(300+20*({first}+floor(t/2)))*t)*between(mod(t,2),0.5,1.1)':s={rate}"


def beeping_video(path, seconds, *options, first=0, sound=None):
    inputs = ["-f", "lavfi", "-i", f"testsrc=s=96x64:r=5,hue=h={first}", "-f", "lavfi", "-i", sound or beeps(first)]
    return ffmpeg(*inputs, "-t", seconds, *ENCODING, *options, path)


def spoken(text):
    """For `sound`. It begins after 3 s."""
    return f"flite=text='{text}':voice=slt,adelay=3000,apad"


def hear_beeps(monkeypatch, before=lambda: None):
    """Returns the list of the windows' lengths."""
    windows = []

    def decode_window(_, wave, language, check):
        before()
        windows.append(len(wave) / SAMPLE_RATE)
        is_loud = np.abs(wave[: len(wave) // 320 * 320]).reshape(-1, 320).max(axis=1) > 0.05
        edges = np.flatnonzero(np.diff(is_loud, prepend=False, append=False)).reshape(-1, 2)
        phrases = []
        for first, last in edges[edges[:, 1] - edges[:, 0] > 5]:
            pitch = np.abs(np.fft.rfft(wave[first * 320 : last * 320], SAMPLE_RATE)).argmax()
            end = None if last == len(is_loud) else last / 50
            phrases.append(Phrase(first / 50, end, f"word{round((pitch - 300) / 20)}", [0.0]))
        return Decoded(language, phrases)

    monkeypatch.setattr(whisper, "load_whisper", lambda *_: None)
    monkeypatch.setattr(decoding, "decode_window", decode_window)
    return windows


def mean_by_words(monkeypatch, synonyms=None):
    """Texts lie close if they share words."""

    def embed(text):
        words = [(synonyms or {}).get(word, word) for word in text.lower().strip(".?").split() if len(word) > 5]
        vectors = [np.random.default_rng(zlib.crc32(word.encode())).normal(size=384) for word in words or ["none"]]
        return (np.sum(vectors, axis=0) / np.linalg.norm(np.sum(vectors, axis=0))).astype(np.float32)

    monkeypatch.setattr(passages, "_model", lambda: embed)
    monkeypatch.setattr("svmem.asking.speech_ranking.embed_question", embed)


def srt(cues):
    def stamp(seconds):
        return f"{int(seconds // 3600):02}:{int(seconds // 60 % 60):02}:{seconds % 60:06.3f}".replace(".", ",")

    return "".join(f"{n}\n{stamp(a)} --> {stamp(b)}\n{text}\n\n" for n, (a, b, text) in enumerate(cues, 1))


def rows(passages):
    return [(passage.start, passage.end, passage.text) for passage in passages]
