"""Numba, set up so that its cache loads quickly and can never fail a solve."""

import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
from numba.extending import overload

from ..memory import require_address_space
from ..terminal import on_terminal

Function = Callable[..., Any]

_COMPILING_BYTES = 100_000_000
_DAMAGE = (OSError, EOFError, pickle.UnpicklingError)
_dispatchers: dict[Function, Any] = {}
_postponed = 0

if hasattr(os, "register_at_fork"):  # a child would wait for ever for another thread's compiling
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


class _Cache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import all that compiling needs, and SciPy: two thirds of the start-up.
        rtsys.initialize(context)
        try:
            if (code := self._load_overload(signature, context)) is not None:
                return code
        except _DAMAGE:
            with suppress(OSError):
                self.flush()
        first = "scipy.linalg" not in sys.modules  # which Numba imports before it compiles
        require_address_space(_COMPILING_BYTES * (4 if first else 1), "compiling the solver")
        explain_wait()
        return None

    def save_overload(self, signature: Any, code: Any) -> None:
        with suppress(*_DAMAGE):  # a full disk only costs the next process time
            super().save_overload(signature, code)

    def is_empty(self) -> bool:
        with suppress(*_DAMAGE):
            return not self._cache_file._load_index()
        return True


@cache
def explain_wait() -> None:
    if on_terminal():
        print("Compiling the solver's loops. Later runs load them from a cache.", file=sys.stderr)


def dispatcher(function: Function, helpers: list[tuple[Function, Function]]) -> Any:
    """`function`, compiled on its first call. Takes the (name, body) pairs out of `helpers`."""
    with global_compiler_lock:
        while helpers:
            _register(*helpers.pop())
        if function not in _dispatchers:
            options: Any = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
            compiled: Any = njit(function, fastmath=_fastmath(function), **options)
            with suppress(RuntimeError):  # neither the package nor the home folder can hold a cache
                compiled._cache = _Cache(function)
            _dispatchers[function] = compiled
        return _dispatchers[function]


def _register(name: Function, body: Function) -> None:
    options: Any = {"forceinline": True, "_nrt": False}  # no reference counts
    options |= {"fastmath": _fastmath(body), "error_model": "numpy"}
    overload(name, jit_options=options, strict=False)(lambda *arguments: body)


def _fastmath(function: Function) -> set[str] | bool:
    return getattr(function, "fastmath", False)


def will_be_cached(kernel: Any) -> bool:
    """Whether a kernel has yet to be compiled, and other processes could then load it."""
    return isinstance(kernel._cache, _Cache) and kernel._cache.is_empty() and not kernel.signatures


def postpone(kernels: list[Any], seconds: int, most: int) -> bool:
    """Put off compiling for `seconds` more, unless it is done or the total would exceed `most`.

    The total is the length of a file in the cache, so that it outlives the process.
    """
    global _postponed
    _postponed += seconds
    caches = [kernel._cache for kernel in kernels if isinstance(kernel._cache, _Cache)]
    if not caches or seconds > most:
        return _postponed <= most
    if not all(cache.is_empty() for cache in caches):
        return False
    ledger = Path(caches[0].cache_path, "postponed")
    with suppress(OSError):
        with ledger.open("ab") as file:
            file.write(bytes(seconds))
        _postponed = ledger.stat().st_size
        if _postponed > most:
            ledger.unlink()
    return _postponed <= most
