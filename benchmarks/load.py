"""Eight streams of 360p, played in real time to one server: drops and lag, without and then with questions.

python -m benchmarks.load FOOTAGE
"""

import itertools
import tempfile
import threading
import time
from statistics import median

from benchmarks.common import metric, parser, server, timed
from benchmarks.videos import moving_video

STREAMS, SECONDS = 8, 60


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


def main(footage):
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
    main(parser(__doc__).parse_args().footage)
