import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cards import INPUTS, card
from support.faulty_selectors import IMPORTABLE

from svmem import Memory, Selector

PICTURE = card(0, (32, 18))


class Listing(Selector):
    """First in, first out, with one list by slot and three that are only at times as long."""

    needs_features, saved = False, ("by_slot", "weights", "gaps", "replaced")

    def __init__(self, capacity, seed=0):
        super().__init__(capacity, seed)
        self.by_slot, self.weights, self.gaps, self.replaced = [], [5, 6, 7], [], []
        type(self).latest = self

    def admit(self, observation):
        self.by_slot.append(observation.time)
        self.gaps += [observation.time - self.last_time] * (self.seen > 0)
        return True

    def choose(self, observation):
        self.replaced.append(min(self.times))
        slot = self.times.index(min(self.times))
        self.by_slot[slot] = observation.time
        return slot


class Logging(Listing):
    """While its slots fill, nothing but its word tells its log from a list by slot."""

    saved, per_slot = ("by_slot", "log"), ("by_slot",)

    def __init__(self, capacity, seed=0):
        super().__init__(capacity, seed)
        self.log = []

    def admit(self, observation):
        self.log.append(observation.time)
        return super().admit(observation)


@given(gaps=st.lists(st.sampled_from([1, 1, 1, 3, 9]), min_size=4, max_size=20), reloaded_at=st.integers(0, 19))
def test_the_horizon_shortens_only_the_lists_that_are_by_slot(tmp_path_factory, gaps, reloaded_at):
    memory, now = Memory(3, Listing, horizon=4), 0
    for number, gap in enumerate(gaps):
        if number == reloaded_at:
            memory.save(folder := tmp_path_factory.mktemp("memory"))
            memory = Memory.load(folder, selector=Listing)
        memory.add(PICTURE, now := now + gap)
        selector = Listing.latest
        assert selector.by_slot == selector.times and selector.weights == [5, 6, 7]
        assert len(selector.gaps) + len(selector.replaced) == number


def test_a_selector_may_say_which_those_are():
    memory = Memory(3, Logging, horizon=4)
    for second in (0, 3, 6, 9):
        memory.add(PICTURE, second)
    assert (Logging.latest.log, sorted(Logging.latest.by_slot)) == ([0, 3, 6, 9], [6, 9])


@pytest.mark.parametrize(
    ("name", "said"),
    [("Raising", "faulty_selectors.py line 14 with ZeroDivisionError"), ("Unsavable", "Unsavable.note")],
)
def test_a_selectors_fault_is_one_line(svmem, name, said):
    arguments = ["-k", 2, "-o", "out", "--selector", f"support.faulty_selectors:{name}"]
    (line,) = svmem("watch", INPUTS / "plain_2997.mp4", *arguments, env=IMPORTABLE, expect=1).stderr.splitlines()
    assert said in line
