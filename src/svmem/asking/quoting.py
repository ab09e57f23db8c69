"""A few hundred words out of a transcript: the best for a detail, the last for now, or some from all over."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from svmem.asking.picking import spread
from svmem.asking.ranking import Scores
from svmem.asking.wording import word_count
from svmem.limits import MAX_WORDS_SENT
from svmem.sound import Passage

# An answer is often in the sentence beside the one that matches, so the best bring more of their surroundings.
_WORDS_WITH_THE_BEST, _WORDS_WITH_THE_REST = (60, 40, 40), 8
_WORDS_OF_A_COMMENT, _WORDS_OF_NOW, _WORDS_OF_A_SAMPLE = 80, 120, 30
_PAUSE_SECONDS, _LINES_OF_A_SENTENCE, _STOPS = 10.0, 3, (".", "?", "!")


def best_passages(
    passages: Sequence[Passage], scores: Scores, most_words: int, comments: Sequence[int] = ()
) -> list[Passage]:
    """`comments` are the places of those said while the best frame was shown, which may put it right in other words."""
    ranked = (-scores).argsort(kind="stable")[:MAX_WORDS_SENT].tolist()
    sizes = itertools.chain(_WORDS_WITH_THE_BEST, itertools.repeat(_WORDS_WITH_THE_REST))
    groups = [surroundings(passages, place, words) for place, words in zip(ranked, sizes, strict=False)]
    comment = _fitting(passages, sorted(comments, key=lambda place: -scores[place]), _WORDS_OF_A_COMMENT)
    return _in_order(passages, _fitting(passages, itertools.chain(groups[0], comment, *groups[1:]), most_words))


def last_passages(passages: Sequence[Passage]) -> list[Passage]:
    return _in_order(passages, _fitting(passages, reversed(range(len(passages))), _WORDS_OF_NOW))


def passages_from_all_over(passages: Sequence[Passage]) -> list[Passage]:
    """Each part gets its first passage before any gets its second, so that the end is not left out."""
    lengths = [word_count(passage.text) for passage in passages]
    if sum(lengths) <= MAX_WORDS_SENT:
        return list(passages)
    size = max(_WORDS_OF_A_SAMPLE, sum(lengths) // len(lengths))
    places = spread(range(len(passages)), MAX_WORDS_SENT // size)
    while sum(lengths[place] for place in places) > MAX_WORDS_SENT and len(places) > 1:
        places = spread(places, len(places) - 1)
    rounds = itertools.zip_longest(*(surroundings(passages, place, size) for place in places))
    wanted = (place for place in itertools.chain(*rounds) if place is not None)
    return _in_order(passages, _fitting(passages, wanted, MAX_WORDS_SENT))


def surroundings(passages: Sequence[Passage], place: int, words: int) -> list[int]:
    """Itself, and then its neighbours on either side in turn, until they make that many words."""

    def onwards(step: int) -> Iterator[int]:
        for other in range(place + step, len(passages) if step > 0 else -1, step):
            earlier, later = sorted((passages[other - step], passages[other]))
            if later.start - earlier.end > _PAUSE_SECONDS:
                return
            yield other

    places, count = [place], word_count(passages[place].text)
    for other in itertools.chain.from_iterable(itertools.zip_longest(onwards(1), onwards(-1))):
        if count >= words:
            break
        if other is not None:
            places.append(other)
            count += word_count(passages[other].text)
    return places


def whole_sentence(passages: Sequence[Passage], place: int) -> Passage:
    """Subtitles and Whisper both break lines in mid-sentence. With no punctuation to go by, it is just the passage."""

    def runs_on(earlier: Passage, later: Passage) -> bool:
        return later.start - earlier.end < 1 and not earlier.text.endswith(_STOPS) and later.text[0].islower()

    first = last = place
    while first and place - first < _LINES_OF_A_SENTENCE and runs_on(passages[first - 1], passages[first]):
        first -= 1
    while last + 1 < len(passages) and last - first < _LINES_OF_A_SENTENCE and runs_on(*passages[last : last + 2]):
        last += 1
    is_whole = passages[last].text.endswith(_STOPS) and not passages[first].text[0].islower()
    return as_one(passages[first : last + 1]) if is_whole else passages[place]


def as_one(passages: Sequence[Passage]) -> Passage:
    return Passage(passages[0].start, passages[-1].end, " ".join(one.text for one in passages), passages[0].clock)


def joined(passages: Sequence[Passage]) -> list[Passage]:
    """Those that follow on each other, as one."""
    runs: list[Passage] = []
    for passage in passages:
        if runs and passage.start - runs[-1].end < 1 and word_count(runs[-1].text) < _WORDS_WITH_THE_BEST[0]:
            passage = as_one([runs.pop(), passage])
        runs.append(passage)
    return runs


def _fitting(passages: Sequence[Passage], wanted: Iterable[int], most_words: int) -> list[int]:
    """The first that are wanted, and always one."""
    taken: dict[int, int] = {}
    for place in wanted:
        length = word_count(passages[place].text)
        if place not in taken and taken and sum(taken.values()) + length > most_words:
            break
        taken[place] = length
    return list(taken)


def _in_order(passages: Sequence[Passage], places: Iterable[int]) -> list[Passage]:
    return [passages[place] for place in sorted(places)]
