"""Send a picture and a sentence for each visit to a camera.

pip install '.[notify]'
python examples/door_notifier.py rtsp://camera/stream ntfys://ntfy.sh/my-door

`svmem watch --notify` does this without the sentence. Start from here for logic of your own.
"""

import io
import sys
from concurrent.futures import ThreadPoolExecutor

import apprise
from apprise.attachment.memory import AttachMemory

import svmem

source, address = sys.argv[1:]
memory, receiver, told = svmem.Memory(), apprise.Apprise(address), set()


def tell(event):
    answer = memory.ask("Describe who or what came, in one sentence.", since=event.start, until=event.end, max_frames=2)
    event.frame.image.save(jpeg := io.BytesIO(), "JPEG")
    picture = AttachMemory(jpeg.getvalue(), name="visit.jpg", mimetype="image/jpeg")
    if not receiver.notify(answer.text, "At the door", body_format="text", attach=picture):
        raise svmem.SvmemError("the receiver did not take it")


def report(telling):
    if telling.exception():
        print(f"a visit was not sent: {telling.exception()}", file=sys.stderr)


with ThreadPoolExecutor(1) as beside:  # so that watching never waits for the model or the receiver

    def on_frame(_):
        for event in memory.events[-1:]:
            if not event.ongoing and event.start not in told:
                told.add(event.start)
                beside.submit(tell, event).add_done_callback(report)

    memory.watch(source, on_frame=on_frame)
