"""What a question is about, and when, with the earlier turns in view."""

from dataclasses import dataclass, replace
from typing import Self

from svmem.asking import conversation, wording
from svmem.asking.question import Question
from svmem.asking.time_phrases import named_times
from svmem.asking.timeline import ALWAYS, Period, Timeline


@dataclass(frozen=True)
class Topic:
    subject: str
    """What to look for."""
    period: Period = ALWAYS
    is_broad: bool = False
    is_about_now: bool = False
    is_about_visits: bool = False
    own: str = ""
    """The question's own words, without its times."""
    established: str = ""
    """The subject of an earlier question, if its answer found that."""

    @classmethod
    def of(cls, question: Question, timeline: Timeline, has_a_past: bool) -> Self:
        topic = cls._alone(question.text, timeline, has_a_past)
        if not (earlier := conversation.antecedent(question.text, question.history)):
            return topic
        followed, *since = (cls._alone(text, timeline, has_a_past) for text in earlier.questions)
        if earlier.answer and followed.is_broad:  # "Who came in?" names nobody, but its answer does
            followed = replace(followed, subject=earlier.answer, is_broad=not wording.subject_terms(earlier.answer))
        followed = replace(followed, established=followed.subject if earlier.answer and not followed.is_broad else "")
        for later in since:
            subject = followed._lasting_subject(later)
            established = followed.established and subject
            followed = replace(followed._followed_by(later), subject=subject, established=established)
        return followed._followed_by(topic)

    @classmethod
    def _alone(cls, text: str, timeline: Timeline, has_a_past: bool) -> Self:
        period, subject = named_times(text, timeline) if has_a_past else (ALWAYS, text)
        is_about_visits = wording.asks_about_visits(subject) or wording.asks_who_came(subject)
        own = subject
        subject = wording.with_people_named(subject) if wording.asks_when(subject) else subject
        is_broad = wording.is_about_the_whole(subject) or not wording.subject_terms(subject)
        if not (is_broad or timeline.anchors) and period.since > timeline.now:  # as in "Which train leaves at 14:05?"
            period, subject = ALWAYS, text
        return cls(subject, period, is_broad, wording.is_about_now(subject) and period == ALWAYS, is_about_visits, own)

    def _followed_by(self, later: Self) -> Self:
        says_now = later.is_about_now and wording.says_now(later.subject)
        period = later.period if later.period != ALWAYS or says_now else self.period
        is_about_now = says_now or (self.is_about_now and period == ALWAYS)
        if conversation.only_moves_the_time(later.own):
            return replace(self, period=period, is_about_now=is_about_now, established="")
        if conversation.turns_elsewhere(later.own) or later.is_about_visits:
            return replace(later, period=period, is_about_now=is_about_now)
        established = self.subject if self.established and later.period == ALWAYS else ""
        moved = replace(self, period=period, is_about_now=is_about_now, own=later.own, established=established)
        return replace(moved, subject=f"{self.subject} {later.subject}", is_broad=self.is_broad and later.is_broad)

    def _lasting_subject(self, later: Self) -> str:
        """What was asked about it since, such as its colour, would only blur the search."""
        return later.subject if conversation.turns_elsewhere(later.own) else self.subject
