"""Each preset's way of describing a memory to the network."""

from svmem.selectors.agent.compact_slots import CompactSlots
from svmem.selectors.agent.paper_slots import PaperSlots
from svmem.selectors.agent.sensing_slots import SensingSlots
from svmem.selectors.agent.slots import Slots

SLOTS: dict[str, type[Slots]] = {"paper": PaperSlots, "compact": CompactSlots, "sensing": SensingSlots}
