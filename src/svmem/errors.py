"""What svmem raises and warns about. Every message is written for the user."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pydantic import ValidationError

_MOST_LISTED = 20


class SvmemError(Exception):
    """A problem that the user can fix."""


class InputError(SvmemError, ValueError):
    """A bad argument, option or row of data."""


class EmptyMemory(InputError):
    """A memory with no frame to answer from."""


class SelectorError(InputError):
    """A selector that raised, or broke the rules of its interface."""


class VideoError(SvmemError):
    """A source that cannot be read as video."""


class ModelError(SvmemError):
    """A model or server that cannot be loaded, reached or understood."""


class MissingExtra(ModelError):
    """A library that only some users need."""


class TooLong(ModelError):
    """A message that a model has no room for."""


class NoAnswer(ModelError):
    """A model that declined, or wrote nothing of use."""


class StoreError(SvmemError):
    """A memory folder that cannot be read or written."""


class FolderInUse(StoreError):
    """Another process is its writer."""


class DamagedMemory(StoreError):
    """A `memory.json` that cannot be understood."""


class LostPicture(StoreError):
    """An archived frame whose file has gone, or is not the picture that was saved."""


class StoreWarning(UserWarning):
    """Part of a saved memory was lost, or a save failed; the rest goes on."""


class VideoWarning(UserWarning):
    """Part of a source was lost; the rest was kept."""


class SpeechWarning(UserWarning):
    """Part of what was said is not in the transcript."""


class NotifyWarning(UserWarning):
    """A notification was not sent, or not checked."""


class DataWarning(UserWarning):
    """Part of a data file goes unused."""


def described(error: BaseException) -> str:
    """One line, also for an error that nobody foresaw."""
    return str(error) if isinstance(error, SvmemError) else f"{type(error).__name__}: {error}"


def first_problem(error: ValidationError) -> str:
    """One line for pydantic's report, such as `capacity: Input should be a valid integer`."""
    problem = error.errors()[0]
    place = ".".join(map(str, problem["loc"]))
    message = problem["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message


def listing(problems: Sequence[str]) -> str:
    heading = [f"{len(problems)} problems"] if len(problems) > 1 else []
    more = ["..."] if len(problems) > _MOST_LISTED else []
    return "\n  ".join([*heading, *problems[:_MOST_LISTED], *more])


@contextmanager
def needs_extra(extra: str, user: str = "") -> Iterator[None]:
    """Turn a failed import of an optional dependency into its install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        lack = f"{user} needs {error.name}, which is not installed" if user else f"{error.name} is not installed"
        raise MissingExtra(f"{lack}. In svmem's source folder, run: pip install '.[{extra}]'") from error
