"""Why the service turns a request down."""

from svmem.errors import SvmemError


class NoSuchStream(SvmemError):
    """Or one that has been deleted."""


class NoSuchExchange(SvmemError):
    """Or one that has been forgotten."""


class Conflict(SvmemError):
    """A request that does not suit the streams as they are."""


class QueueFull(SvmemError):
    """Too many questions are waiting."""


class Abandoned(SvmemError):
    """Whoever asked has gone."""


class TooLarge(SvmemError):
    """An upload beyond the limits."""
