"""What workers offer, and how this process does it alone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from svmem.common.progress import Update
from svmem.errors import VideoError, listing


@dataclass(frozen=True)
class Failure:
    """One job's own trouble, which is no reason to stop the others."""

    message: str


class Workers:
    """Functions and jobs must be picklable. A job may be run again, and a model is cached by its loader."""

    @property
    def count(self) -> int:
        return 1

    def attempts[Job, Result](
        self, function: Callable[[Job], Result], jobs: Sequence[Job]
    ) -> Iterator[tuple[int, Result | Failure]]:
        """Each job's index and outcome, as it ends."""
        for index, job in enumerate(jobs):
            yield index, attempt(function, job)

    def map[Job, Result](
        self, function: Callable[[Job], Result], jobs: Sequence[Job], update: Update | None = None
    ) -> list[Result]:
        """The results in order. Failures are raised together, once all else is done."""
        results: dict[int, Result] = {}
        failures = set()
        for done, (index, outcome) in enumerate(self.attempts(function, jobs), 1):
            if isinstance(outcome, Failure):
                failures.add(outcome.message)
            else:
                results[index] = outcome
            if update:
                update(f"{done:,} of {len(jobs):,}")
        if failures:
            raise VideoError(listing(sorted(failures)))
        return [results[index] for index in range(len(jobs))]


def attempt[Job, Result](function: Callable[[Job], Result], job: Job) -> Result | Failure:
    try:
        return function(job)
    except VideoError as error:
        return Failure(str(error))
