"""From a visitor's first frame to a webhook and a real MQTT broker, as a test door is pushed to a server in real time.

python -m benchmarks.notifying TRACKS

It needs `mosquitto`. Each visit is played with the 5 s before it and after it.
"""

import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.common import parser, scenarios_of, server
from svmem.frame import encode_jpeg

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.receivers import broker, webhook

SECONDS_TO_SETTLE, MARGIN = 25, 5


def main(tracks):
    scenario = scenarios_of(tracks, "test", ["doors"])[0]
    visits = sorted(ask.evidence[0][0] for ask in scenario.asks)
    seconds = [
        *range(SECONDS_TO_SETTLE),
        *(at for a, b in visits for at in range(int(a) - MARGIN, int(b) + MARGIN + 1)),
    ]
    jpegs = [encode_jpeg(frame.image) for frame in scenario.pictures(list(map(float, seconds)))]
    with webhook() as (hook, posts), broker("mosquitto") as (mqtt, messages), tempfile.TemporaryDirectory() as folder:
        rules = f'notify = [{{to = ["{hook}/all", "{mqtt}/door"]}}, {{to = "{hook}/people", when = "a person"}}]'
        Path(folder, "streams.toml").write_text(f"[streams.door]\n{rules}")
        with server("--config", Path(folder, "streams.toml"), "-o", folder) as (_, client):
            began, seen = time.monotonic(), []
            for number, (second, jpeg) in enumerate(zip(seconds, jpegs, strict=True)):
                time.sleep(max(0, began + number - time.monotonic()))
                seen += [time.monotonic()] * any(second == first for first, _ in visits)
                client.post(f"/streams/door/frames?time={number}", content=jpeg).raise_for_status()
    for name, place in (("webhook", "/all"), ("MQTT", "door"), ('webhook, when "a person"', "/people")):
        arrivals = [arrived for where, _, arrived in posts + messages if where == place]
        delays = [arrived - max(one for one in seen if one < arrived) for arrived in arrivals]
        print(
            f"{name}: {len(delays)} for {len(visits)} visits; median {median(delays):.2f} s, most {max(delays):.2f} s"
        )


if __name__ == "__main__":
    main(**vars(parser(__doc__, "tracks").parse_args()))
