"""The product and the modulus of arrays (..., 4).

Each formula is written once, on the four parts. NumPy evaluates it on arrays until a process has
spent about as long on it as compiling takes; from then on a Numba loop does, to the same bits.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]

COMPILE_AFTER = 20_000_000  # quaternions
_A_CALL = 500  # NumPy's overhead, in quaternions


def hamilton_product(p: Floats, q: Floats) -> Floats:
    """The product pq of arrays (..., 4), by i² = j² = k² = ijk = −1.

    >>> hamilton_product(np.array([0.0, 1, 0, 0]), np.array([0.0, 0, 1, 0]))
    array([0., 0., 0., 1.])
    """
    if p.dtype != q.dtype:
        dtype = np.result_type(p, q)
        p, q = p.astype(dtype, copy=False), q.astype(dtype, copy=False)
    shape = p.shape if p.shape == q.shape else np.broadcast_shapes(p.shape, q.shape)
    out = np.empty(shape, p.dtype)
    if not _multiply.pays(out):
        return np.stack(_product(_parts(p), _parts(q), np.multiply), axis=-1, out=out)
    _multiply.compiled(_flat(p, shape), _flat(q, shape), out.ravel())
    return out


def matrix_product(p: Floats, q: Floats) -> Floats:
    """`p @ q` of quaternion vectors, matrices or stacks of them."""
    if q.ndim != 3 or p.ndim < 3 or p.size < q.size or p.shape[-2] != len(q) or not q.size:
        return np.stack(_product(_parts(p), _parts(q), np.matmul), axis=-1)
    # One real product, with each entry of the smaller factor as the matrix of multiplying by it.
    units = np.eye(4, dtype=q.dtype)
    expanded = (q[:, None] @ hamilton_product(units[:, None], units)).reshape(4 * len(q), -1)
    return (p.reshape(-1, len(expanded)) @ expanded).reshape(*p.shape[:-2], -1, 4)


def modulus(q: Floats) -> Floats:
    """√(a² + b² + c² + d²) for an array (..., 4), at any scale."""
    least = np.finfo(q.dtype).tiny ** 0.4
    if _measure.pays(q):
        out = np.empty(q.shape[:-1], q.dtype)
        if _measure.compiled(q.ravel(), out.ravel(), least):
            return out[()]
    else:
        with np.errstate(over="ignore", under="ignore"):
            out = np.asarray(_length(_parts(q)))
    # Where squares have left the range of floats, hypot is right. It is far slower.
    unsafe = ~_in_range(out, least)
    out[unsafe] = np.hypot.reduce(q[unsafe], axis=-1)
    return out[()]


def _product(p: Any, q: Any, multiply: Any) -> tuple[Any, ...]:
    (a, b, c, d), (e, f, g, h) = p, q
    return (
        multiply(a, e) - multiply(b, f) - multiply(c, g) - multiply(d, h),
        multiply(a, f) + multiply(b, e) + multiply(c, h) - multiply(d, g),
        multiply(a, g) - multiply(b, h) + multiply(c, e) + multiply(d, f),
        multiply(a, h) + multiply(b, g) - multiply(c, f) + multiply(d, e),
    )


def _length(q: Any) -> Any:
    a, b, c, d = q
    return np.sqrt(a * a + b * b + c * c + d * d)


def _in_range(length: Any, least: Any) -> Any:
    return (length >= least) & (length < np.inf)


def _parts(q: Floats) -> list[Floats]:
    return [q[..., j].copy() for j in range(4)]  # each is read four times, and BLAS needs no gaps


def _flat(q: Floats, shape: tuple[int, ...]) -> Floats:
    return (q if q.shape == shape else np.broadcast_to(q, shape)).ravel()


def _at(flat: Floats, n: int) -> tuple[Any, ...]:
    return flat[4 * n], flat[4 * n + 1], flat[4 * n + 2], flat[4 * n + 3]


class _Loop:
    """A loop over quaternions, which is compiled once the work that it is offered would pay."""

    def __init__(self, body: Callable[..., Any]) -> None:
        self._body, self._work = body, 0

    def pays(self, q: Floats) -> bool:
        self._work += q.size // 4 + _A_CALL
        return self._work > COMPILE_AFTER and q.dtype.char in "fd"

    @cached_property
    def compiled(self) -> Callable[..., Any]:
        from numba import njit
        from numba.extending import register_jitable

        for helper in (_at, _in_range, _length, _product):
            register_jitable(forceinline=True)(helper)
        return njit(self._body, nogil=True)


@_Loop
def _multiply(p: Floats, q: Floats, out: Floats) -> None:
    for n in range(len(out) // 4):
        parts = _product(_at(p, n), _at(q, n), np.multiply)
        out[4 * n], out[4 * n + 1], out[4 * n + 2], out[4 * n + 3] = parts


@_Loop
def _measure(q: Floats, out: Floats, least: Any) -> bool:
    """Returns whether all results are in range."""
    safe = 0
    for n in range(len(out)):
        out[n] = length = _length(_at(q, n))
        safe += _in_range(length, least)
    return safe == len(out)
