"""Blocking C calls that Ctrl-C can stop.

Python runs signal handlers on the main thread alone, and only between bytecodes. So the main thread
hands its work to another, and waits where a handler can run. No handler's exception then lands in
the work's clean-up, or in a callback, where ctypes would swallow it.
"""

from __future__ import annotations

import _thread
import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# A signal that another thread has caught does not wake the main one.
_SECONDS_BETWEEN_LOOKS = 0.1


def run_stoppably(work: Callable[[], T], stop: Callable[[], bool], look: Callable[[], None]) -> T:
    """Return `work()`. After an interruption, wait for its end only if `stop()` says it began.

    Until then, the main thread calls `look()` now and then.
    """
    if threading.get_ident() != threading.main_thread().ident:
        return work()

    # A thread and a lock at their barest: an exception can break threading's Thread and Event.
    results: list[T] = []
    errors: list[BaseException] = []
    working = threading.Lock()
    working.acquire()

    def deputy() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)
        working.release()

    def await_end(meanwhile: Callable[[], None] = lambda: None) -> None:
        while not results and not errors:
            if not working.acquire(timeout=_SECONDS_BETWEEN_LOOKS):
                meanwhile()

    try:
        if not _start(deputy):
            deputy()
        await_end(look)
    except BaseException:
        if stop():
            await_end()
        errors.clear()
        raise
    if errors:
        raise errors.pop()  # so that no cycle through its traceback keeps large arrays alive
    return results.pop()


def _start(target: Callable[[], None]) -> bool:
    try:
        _thread.start_new_thread(target, ())
    except RuntimeError:  # Python is shutting down
        return False
    return True
