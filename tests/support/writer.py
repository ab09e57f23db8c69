"""A process to kill."""

from support.cards import card
from svmem import Memory


def write_for_ever(folder, started):
    memory = Memory.load(folder)
    started.set()
    while True:
        memory.add(card(memory.seen % 256), memory.seen)
        memory.save(folder)
