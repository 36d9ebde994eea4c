"""Statuses as exceptions, and the warning that SciPy gives about a matrix."""

from __future__ import annotations

import functools
import sys
import warnings

from numpy.linalg import LinAlgError

from ._capi import Status, lib

__all__ = ["LinAlgError", "LinAlgWarning", "check", "warn", "warn_of_matrix"]

_EXCEPTIONS: dict[int, type[BaseException]] = {
    Status.EINVAL: ValueError,
    Status.EINPUT: ValueError,
    Status.ENOTPD: LinAlgError,
    Status.ESINGULAR: LinAlgError,
    Status.ENOMEM: MemoryError,
    Status.EIO: OSError,
    Status.ESTOPPED: KeyboardInterrupt,
}


class LinAlgWarning(RuntimeWarning):
    """A matrix is singular, or so nearly that the result may be inaccurate."""


def check(status: int) -> None:
    """Raise the failure, if any, of the C call that this thread has just made."""
    if status:
        message = lib.sluice_error_message().decode(errors="replace")
        raise _EXCEPTIONS.get(status, RuntimeError)(message)


def warn(message: str, category: type[Warning]) -> None:
    """Warn, in the name of the line that called the package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


@functools.cache
def _joined_with(theirs: type[Warning]) -> type[Warning]:
    return type("LinAlgWarning", (LinAlgWarning, theirs), {})


def warn_of_matrix(message: str) -> None:
    """Give a LinAlgWarning that a program's filters for SciPy's class match too."""
    theirs = getattr(sys.modules.get("scipy.linalg"), "LinAlgWarning", None)
    warn(message, _joined_with(theirs) if theirs else LinAlgWarning)
