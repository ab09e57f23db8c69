"""When something came or changed on a steady view."""

from svmem.memory.events.log import Event, EventLog

__all__ = ["Event", "EventLog"]
