"""Streams of 360p, played in real time to one server: drops and lag.

python -m benchmarks.load TRACKS

First 24 door cameras with the defaults. Then eight moving streams with no archive,
without and with questions.
"""

import itertools
import tempfile
import threading
import time
from statistics import median

from benchmarks.common import metric, parser, server, timed
from benchmarks.videos import door_camera_video, moving_video

STREAMS, DOORS, SECONDS = 8, 24, 60


def observe(client, name, busy):
    """For at least SECONDS, and for as long as `busy` says."""
    before = [sum(metric(client, f"svmem_frames_{count}_total")) for count in ("seen", "dropped")]
    began, lags = time.monotonic(), []
    while time.monotonic() - began < SECONDS or busy():
        time.sleep(1)
        lags += metric(client, "svmem_lag_seconds")
    seen, dropped = (sum(metric(client, f"svmem_frames_{count}_total")) for count in ("seen", "dropped"))
    print(
        f"{name}: {seen - before[0]:.0f} samples in {time.monotonic() - began:.0f} s, "
        f"{dropped - before[1]:.0f} dropped; lag {median(lags):.2f} s, at most {max(lags):.2f} s",
        flush=True,
    )


def follow_doors(tracks):
    sources = [f"d{number}={door_camera_video(tracks, number % 4)}" for number in range(DOORS)]
    with tempfile.TemporaryDirectory() as folder, server(*sources, "--realtime", "-o", folder) as (_, client):
        observe(client, f"{DOORS} door cameras (target, with VNNI: none dropped)", lambda: False)
        print(f"dropped since the start: {sum(metric(client, 'svmem_frames_dropped_total')):.0f}")


def follow_and_answer(footage):
    video = moving_video(footage, 360, minutes=10)
    sources = [f"s{number}={video}" for number in range(STREAMS)]
    with (
        tempfile.TemporaryDirectory() as folder,
        server(*sources, "--realtime", "--archive", 0, "-o", folder) as (_, client),
    ):
        observe(client, "watching", lambda: False)
        print(f"dropped since the start: {sum(metric(client, 'svmem_frames_dropped_total')):.0f}")
        deadline, answers = time.monotonic() + SECONDS, []

        def ask(number):
            question = {"question": "What is happening?", "max_tokens": 32}
            client.post(f"/streams/s{number % STREAMS}/ask", json=question).raise_for_status()

        def keep_asking():
            for number in itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.count()):
                answers.append(timed(lambda number=number: ask(number)))

        (asker := threading.Thread(target=keep_asking)).start()
        observe(client, "while answering", asker.is_alive)
        print("answers took", ", ".join(f"{seconds:.0f} s" for seconds in answers))


if __name__ == "__main__":
    tracks = parser(__doc__, "tracks").parse_args().tracks
    follow_doors(tracks)
    follow_and_answer(tracks / "footage")
