"""Putting questions to a VideoLLM that sees the selector's frames and nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from svmem.asking import Evidence, Question, reply_to
from svmem.errors import NoAnswer
from svmem.lab.data.question import LabelledQuestion
from svmem.lab.data.scenario import Scenario
from svmem.lab.data.scores import CachedModel, letter_query
from svmem.lab.evaluation.judge import Judge
from svmem.lab.evaluation.letters import chosen_option
from svmem.lab.evaluation.plan import Plan
from svmem.models.hub import model_version
from svmem.models.vlm import DEFAULT_MAX_TOKENS, load_model
from svmem.models.vlm.base import Reply
from svmem.models.vlm.local import LocalModel

_CHOICE_TOKENS = 32


@dataclass(frozen=True)
class Grade:
    reply: str | None
    correct: bool | None
    unparsed: bool = False
    cut: bool = False
    unanswered: str | None = None
    """Why the model, or the judge, said nothing. That is not cached, and is neither right nor wrong."""


@lru_cache(maxsize=1)
def load_grader(plan: Plan) -> Grader:
    return Grader(plan)


class Grader:
    def __init__(self, plan: Plan) -> None:
        self._max_images = plan.max_images
        self._judge = Judge(plan.judge_url, plan.judge_model, plan.timeout) if plan.judge_url else None
        self._model = load_model(plan.model, base_url=plan.base_url, device=plan.device, timeout=plan.timeout)
        self._version: object = [plan.base_url, self._model.name]
        self._local: CachedModel | None = None
        if isinstance(self._model, LocalModel):
            self._version = [model_version(self._model.name), self._model.runtime]
            if self._model.takes_visual_tokens and plan.max_images is None:
                self._local = CachedModel(self._model)

    def prepare(self, scenario: Scenario, times: set[float]) -> None:
        """Take all the frames that will be needed in one pass over the video."""
        scored = [bool(self._local and ask.question.options) for ask in scenario.asks]
        if self._local and any(scored):
            self._local.prepare(scenario, times)
        if not all(scored):
            for clip, seconds in scenario.seconds_by_clip(times).items():
                clip.pictures(seconds)

    def grade(
        self, scenario: Scenario, times: Sequence[float], questions: Sequence[LabelledQuestion]
    ) -> dict[LabelledQuestion, Grade]:
        grades = self._by_probability(scenario, times, [question for question in questions if question.options])
        return {question: grades.get(question) or self._by_reply(scenario, times, question) for question in questions}

    def _by_probability(
        self, scenario: Scenario, times: Sequence[float], questions: list[LabelledQuestion]
    ) -> dict[LabelledQuestion, Grade]:
        if self._local is None:
            return {}
        grades = {}
        queries = [letter_query(question) for question in questions]
        for question, scores in zip(questions, self._local.log_probabilities(scenario, times, queries), strict=True):
            choice = scores.index(max(scores))
            grades[question] = Grade(question.letters[choice], choice == question.right_option)
        return grades

    def _by_reply(self, scenario: Scenario, times: Sequence[float], question: LabelledQuestion) -> Grade:
        try:
            reply = self._reply(scenario, times, question)
            if question.options:
                choice = chosen_option(reply.text, question.options)
                return Grade(reply.text, choice == question.right_option, choice is None, reply.cut)
            assert self._judge
            verdict = self._judge.agrees(question, reply.text, scenario.clips[0].cache)
            return Grade(reply.text, bool(verdict), verdict is None, reply.cut)
        except NoAnswer as error:
            return Grade(None, None, unanswered=str(error))

    def _reply(self, scenario: Scenario, times: Sequence[float], question: LabelledQuestion) -> Reply:
        asked = Question(question.prompt, self._max_images, _CHOICE_TOKENS if question.options else DEFAULT_MAX_TOKENS)

        def ask() -> tuple[str, bool]:
            given = reply_to(asked, Evidence(scenario.pictures(times)), self._model)
            return given.text, given.cut

        key = [self._version, scenario.frames_key(times), asked.text, asked.max_images, asked.max_tokens]
        return Reply(*scenario.clips[0].cache.remember_json("answers", key, ask))
