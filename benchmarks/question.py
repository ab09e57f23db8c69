"""How long a user waits for an answer or a search, as whole processes. The models are downloaded and compiled.

python -m benchmarks.question FOOTAGE
"""

import itertools
import json
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.common import SVMEM, metric, parser, report, rounds, run, server
from benchmarks.released import released_command
from benchmarks.videos import moving_video, varied_video

PARTICULAR, BROAD = "What colour is the chopping board?", "What is happening?"
OF_THE_PAST = "What colour was the chopping board?"
OF_THE_LIVE_VIDEO = "What colour is the skier's jacket?"
FRAMES_BEFORE_ASKING, PAUSE_SECONDS = 20, 10


def first_words(client, question):
    chat = {"model": "cam", "messages": [{"role": "user", "content": question}], "stream": True, "max_tokens": 32}
    began, seconds, text = time.perf_counter(), None, ""
    with client.stream("POST", "/v1/chat/completions", json=chat) as response:
        for line in response.raise_for_status().iter_lines():
            if line.startswith("data: {") and (piece := json.loads(line[6:])["choices"][0]["delta"].get("content")):
                seconds, text = seconds or time.perf_counter() - began, text + piece
    # "Not found" comes much sooner than an answer, and would flatter the ratio.
    print(f"  {seconds:.2f} s: {text[:60]!r}")
    return seconds


def asked_live(command, video, questions):
    """The wait for each one's first words. After an answer there is a pause."""
    with server(f"cam={video}", "--realtime", command=command) as (_, client):
        while sum(metric(client, "svmem_frames_seen_total")) < FRAMES_BEFORE_ASKING:
            time.sleep(0.5)
        waits = []
        for question in questions:
            time.sleep(PAUSE_SECONDS * bool(waits))
            waits.append(first_words(client, question))
        return waits


def time_saved(video):
    with tempfile.TemporaryDirectory() as folder:
        memory, subtitles = Path(folder, "memory"), Path(folder, "said.srt")
        # With speech and with text on screen, a search needs all three of its models.
        subtitles.write_text("1\n00:00:01,000 --> 00:00:03,000\nToday we make an espresso.\n")
        run(*SVMEM, "watch", video, "-o", memory, "--subtitles", subtitles)
        search, torch = rounds(
            9, partial(run, *SVMEM, "search", memory, "a knife"), partial(run, sys.executable, "-c", "import torch")
        )
        report("search DIR / import torch (target: at most 1.5)", search, torch)
        plain = partial(run, sys.executable, "-m", "benchmarks.plain_transformers", memory, PARTICULAR)
        asks = (partial(run, *SVMEM, "ask", memory, question) for question in (PARTICULAR, OF_THE_PAST))
        theirs, present, past = rounds(3, plain, *asks)
        report("transformers / ask DIR (target: 8; 5 with AVX2 alone)", theirs, present)
        report("  in the past tense, so without the newest frame", theirs, past)


def time_file(video):
    run(*released_command(), "watch", video, "--until", 1)  # compiles its encoder
    times = rounds(2, *(partial(run, *one, "ask", video, PARTICULAR) for one in (released_command(), SVMEM)))
    report("the released ask FILE / ours (target: 1.5)", *times)


def time_live(video):
    theirs = [asked_live(released_command(), video, [BROAD])[0] for _ in range(2)]
    for question in (BROAD, OF_THE_LIVE_VIDEO):
        _, *again = asked_live(SVMEM, video, [question] * 6)
        name = f"the released server's first words / ours, {question!r} again (target: 15)"
        report(name, list(itertools.islice(itertools.cycle(theirs), len(again))), again)


def main(footage, parts):
    run(*SVMEM, "fetch")
    varied = varied_video(footage, "360p")
    works = {
        "saved": partial(time_saved, varied),
        "file": partial(time_file, varied),
        "live": partial(time_live, moving_video(footage, 360, minutes=10)),
    }
    for part in parts or works:
        works[part]()


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("parts", nargs="*", help="saved, file or live; all by default")
    main(**vars(options.parse_args()))
