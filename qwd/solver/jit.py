"""Loops that Numba compiles, unless a job is over before compiling or loading them would pay.

The same source runs both ways. Only a loop over a whole row has a twin in NumPy.
"""

import functools
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar

import numpy as np

from ..memory import require_address_space

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Function = Callable[..., Any]

_LOADING_SECONDS = 0.3  # for Numba and its cache
_COMPILING_SECONDS = 6
_LOADING_BYTES = 400_000_000
_interpreting = ContextVar("interpreting", default=False)
_unregistered: list[tuple[Function, Function]] = []
_spare_seconds = 0.05  # that the first job may take without a look at the cache
_compiling = False


def interpreting() -> bool:
    return _interpreting.get()


def expect_one_job() -> None:
    """Say that this process will not solve again, so that loading must pay within one job."""
    global _spare_seconds
    _spare_seconds = _LOADING_SECONDS


def expect_many_jobs() -> None:
    """Say that compiling will pay in this process."""
    global _compiling
    _compiling = True


def worth_interpreting(seconds: float, *witnesses: Any) -> bool:
    """Whether to interpret a job, which would then take about `seconds`.

    While the cache holds none of the kernels `witnesses`, jobs are interpreted for as long in all
    as compiling takes. Each counts for a second at least, so a loop of small ones soon compiles.
    """
    global _spare_seconds, _compiling
    if _compiling:
        return False
    spare, _spare_seconds = _spare_seconds, 0.0
    if seconds < spare:
        return True
    kernels = [_compile(witness.__wrapped__) for witness in witnesses]
    _compiling = not load_compiler().postpone(kernels, math.ceil(seconds), _COMPILING_SECONDS)
    return not _compiling


def announce_compiling(witness: Any) -> bool:
    """Whether the cache lacks the kernel `witness` and can take it. If so, tell a terminal."""
    if lacking := load_compiler().will_be_cached(_compile(witness.__wrapped__)):
        load_compiler().explain_wait()
    return lacking


@contextmanager
def running(*, interpreted: bool) -> Iterator[None]:
    """Set how the kernels run in this thread."""
    token = _interpreting.set(interpreted)
    try:
        yield
    finally:
        _interpreting.reset(token)


def stop_interpreting() -> None:
    """Compile for the rest of a job that has proved harder than it looked."""
    _interpreting.set(False)


def helper(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Mark a function that kernels call. It must be in their file, which keys Numba's cache."""
    _unregistered.append((function, function))
    return function


def interpreted_as(twin: Function) -> Callable[[Function], Function]:
    """Mark a helper in whose place the interpreter calls `twin`."""

    def mark(function: Function) -> Function:
        _unregistered.append((twin, function))
        return twin

    return mark


def reordered(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Let a kernel add floats in any order, so that its sums vectorise."""
    function.fastmath = {"reassoc"}  # type: ignore[attr-defined]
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
def _compile(function: Function) -> Any:
    return load_compiler().dispatcher(function, _unregistered)


@functools.cache
def load_compiler() -> Any:
    require_address_space(_LOADING_BYTES, "loading the solver")
    from . import compiler

    return compiler
