"""Loops that Numba compiles, except for the first small job of a process.

Importing Numba and loading its cache takes longer than interpreting one small problem, and
compiling takes far longer. The same source runs both ways, with the same results.
"""

import functools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar

import numpy as np

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_MOST_POINTS_INTERPRETED = 400
_interpreting = ContextVar("interpreting", default=False)
_first_job = threading.Lock()  # taken once and never released
_unregistered: list[Callable[..., Any]] = []
_registry = threading.Lock()


def interpreting() -> bool:
    return _interpreting.get()


@contextmanager
def job(points: int) -> Iterator[None]:
    """Decide how the kernels run for a problem with this many points in all."""
    first = _first_job.acquire(blocking=False)
    token = _interpreting.set(first and points <= _MOST_POINTS_INTERPRETED)
    try:
        yield
    finally:
        _interpreting.reset(token)


def helper(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Mark a function that kernels call. It must be in their file, which keys Numba's cache."""
    _unregistered.append(function)
    return function


def kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Mark a loop that Python calls. Compiled, it releases the GIL."""

    @functools.wraps(function)
    def call(*arguments: Any) -> Result:
        if not _interpreting.get():
            return _compile(function)(*arguments)
        return function(*_as_views(arguments))  # type: ignore[call-arg]

    return call  # type: ignore[return-value]


def _as_views(value: Any) -> Any:
    """Python indexes a memoryview several times faster than an array."""
    if isinstance(value, tuple):
        return tuple(map(_as_views, value))
    return value.data if isinstance(value, np.ndarray) else value


@functools.cache
def _compile(function: Callable[..., Any]) -> Any:
    from numba import njit
    from numba.extending import register_jitable

    with _registry:
        while _unregistered:
            register_jitable(forceinline=True, _nrt=False)(_unregistered.pop())  # no ref counts
    try:
        return njit(function, cache=True, nogil=True, error_model="numpy")
    except RuntimeError:  # neither the package nor the home folder can hold a cache
        return njit(function, nogil=True, error_model="numpy")
