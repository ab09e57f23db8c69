"""Each preset's way of describing a memory to the network."""

from svmem.agent.compact_slots import CompactSlots
from svmem.agent.paper_slots import PaperSlots
from svmem.agent.slots import Slots

SLOTS: dict[str, type[Slots]] = {"paper": PaperSlots, "compact": CompactSlots}
