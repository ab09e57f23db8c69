"""A robot that watches, and talks about what it saw. Each line that it reads is a question.

python examples/robot_loop.py webcam

Put your speech recogniser in place of standard input, and your voice in place of `print`.
"""

import sys
import threading

import svmem

memory, source = svmem.Memory(), svmem.Source(sys.argv[1])
stop, has_seen = threading.Event(), threading.Event()
eyes = threading.Thread(target=lambda: memory.watch(source, stop=stop, on_frame=lambda _: has_seen.set()), daemon=True)
eyes.start()
if source.is_live:
    has_seen.wait(60)
else:
    eyes.join()

history = []
for question in filter(None, map(str.strip, sys.stdin)):
    reply = memory.ask_stream(question, system="You are a robot. Answer in one short sentence.", history=history)
    for piece in reply:
        print(piece, end="", flush=True)
    print()
    history.append((question, reply.answer))

stop.set()
eyes.join()
