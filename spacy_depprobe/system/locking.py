"""Letting threads take turns with an object that is also pickled, copied and forked."""

import os
import threading
from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

Value = TypeVar("Value")
Owner = TypeVar("Owner", bound="_HasLock")
Arguments = ParamSpec("Arguments")


class Lock:
    """A reentrant lock. A copy of it, or a forked child's, starts out free."""

    def __init__(self) -> None:
        self._by_process: dict[int, threading.RLock] = {}

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Lock, ()

    def __enter__(self) -> None:
        self._by_process.setdefault(os.getpid(), threading.RLock()).acquire()

    def __exit__(self, *error: object) -> None:
        self._by_process[os.getpid()].release()


class _HasLock(Protocol):
    _lock: Lock


def locked(
    method: Callable[Concatenate[Owner, Arguments], Value],
) -> Callable[Concatenate[Owner, Arguments], Value]:
    """A method that runs under its object's ``_lock``."""

    @wraps(method)
    def in_turn(self: Owner, /, *arguments: Arguments.args, **options: Arguments.kwargs) -> Value:
        with self._lock:
            return method(self, *arguments, **options)

    return in_turn


class made_once(cached_property[Value]):
    """A cached property that is computed under its object's ``_lock``."""

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if instance is None:
            return self
        # Not through super(), whose own lock in Python 3.11 could deadlock with this one.
        with instance._lock:
            if self.attrname not in vars(instance):
                vars(instance)[self.attrname] = self.func(instance)
            return vars(instance)[self.attrname]
