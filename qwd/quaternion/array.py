"""Arrays of quaternions, stored as floats with a last axis (1, i, j, k)."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NoReturn

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ..errors import InputError
from .algebra import Floats, hamilton_product, matrix_product, modulus

Bools = NDArray[np.bool_]
Axes = int | tuple[int, ...] | None


class Quaternion:
    """An array of quaternions a + bi + cj + dk, from real numbers of shape (..., 4).

    `shape`, indexing and broadcasting leave the last axis out; `array` includes it. In arithmetic
    and comparisons a plain number or array is real, whatever its shape. Comparisons follow the
    componentwise partial order and give one boolean for each quaternion.

    >>> i, j = Quaternion([0, 1, 0, 0]), Quaternion([0, 0, 1, 0])
    >>> i * j, j * i + 2
    (Quaternion([0., 0., 0., 1.]), Quaternion([ 2.,  0.,  0., -1.]))
    >>> float(abs(3 * i + 4 * j)), bool(i <= i + j), bool(i.incomparable(j))
    (5.0, True, True)
    """

    __array_ufunc__ = None  # NumPy then leaves `real_array * quaternion` to this class
    __slots__ = ("array",)
    array: Floats

    def __init__(self, array: ArrayLike | Quaternion) -> None:
        self.array = _real_array(array, "A quaternion array")
        if self.array.shape[-1:] != (4,):
            raise InputError(
                f"A quaternion array needs a last axis of 4 (1, i, j, k), got shape "
                f"{self.array.shape}. Use Quaternion.from_rgb for colours and "
                "Quaternion.from_real for real numbers."
            )

    @classmethod
    def from_real(cls, values: ArrayLike) -> Quaternion:
        """Real numbers of any shape, as quaternions of that shape."""
        real = _real_array(values, "A real operand")
        array = np.zeros((*real.shape, 4), real.dtype)
        array[..., 0] = real
        return cls(array)

    @classmethod
    def from_rgb(cls, images: ArrayLike) -> Quaternion:
        """Pixels (..., 3) as Ri + Gj + Bk in [0, 1], from uint8, uint16 or floats in [0, 1].

        >>> Quaternion.from_rgb(np.array([255, 0, 51], dtype=np.uint8))
        Quaternion([0. , 1. , 0. , 0.2])
        """
        pixels = np.asarray(images)
        if pixels.shape[-1:] != (3,):
            raise InputError(
                f"RGB images need a last axis of 3, got shape {pixels.shape}. "
                "Move the channels last, for example with numpy.moveaxis."
            )
        if pixels.dtype in (np.uint8, np.uint16):
            return cls(_pure(pixels) / np.iinfo(pixels.dtype).max)
        colours = _real_array(pixels, "An RGB array")
        if colours.size and not -1e-6 <= colours.min() <= colours.max() <= 1 + 1e-6:
            raise InputError(
                f"RGB values of type {pixels.dtype} must lie in [0, 1], got {colours.min():g} "
                f"to {colours.max():g}. Rescale them, or convert levels 0 to 255 to uint8."
            )
        return cls(_pure(colours))

    def to_rgb(self) -> NDArray[np.uint8]:
        """The i, j and k parts as 8-bit pixels (..., 3), clipped to [0, 1] and rounded."""
        if np.isnan(self.imag).any():
            raise InputError("Cannot convert NaN to a colour. Remove the NaN entries first.")
        return np.rint(np.clip(self.imag, 0, 1) * 255).astype(np.uint8)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.array.shape[:-1]

    @property
    def ndim(self) -> NoReturn:
        # SciPy would take an object with `shape` and `ndim` for a real array of that shape.
        raise AttributeError(
            "A Quaternion has no ndim: use len(q.shape). "
            "To multiply by a sparse matrix A, write Quaternion(A @ q.array) or (q.T @ A.T).T."
        )

    @property
    def real(self) -> Floats:
        return self.array[..., 0]

    @property
    def imag(self) -> Floats:
        """The i, j and k parts, of shape (..., 3)."""
        return self.array[..., 1:]

    @property
    def T(self) -> Quaternion:
        """The transpose, without conjugation."""
        return Quaternion(np.moveaxis(self.array.T, 0, -1))

    def reshape(self, *shape: int) -> Quaternion:
        return Quaternion(self.array.reshape(*shape, 4))

    def __len__(self) -> int:
        return len(self.real)

    def __iter__(self) -> Iterator[Quaternion]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: Any) -> Quaternion:
        return Quaternion(self.array[_whole_quaternions(index)])

    def __setitem__(self, index: Any, value: Operand) -> None:
        self.array[_whole_quaternions(index)] = _parts(value)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Floats:
        return np.array(self.array, dtype=dtype, copy=copy).view(_Parts)

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __repr__(self) -> str:
        return f"Quaternion({np.array2string(self.array, separator=', ', prefix='Quaternion(')})"

    def conjugate(self) -> Quaternion:
        """a − bi − cj − dk."""
        return Quaternion(np.concatenate([self.array[..., :1], 0 - self.imag], axis=-1))

    def __abs__(self) -> Floats:
        """The modulus √(a² + b² + c² + d²) of each entry."""
        return modulus(self.array)

    def norm(self, axis: Axes = None) -> Floats:
        """The vector norm √(Σ|q|²) over `axis`, by default over all entries."""
        moduli = abs(self)
        axes = self._axes(axis)
        largest = np.max(moduli, axis=axes, keepdims=True, initial=0)
        unit = np.where((largest > 0) & np.isfinite(largest), largest, 1)  # against overflow
        return np.sqrt(np.sum((moduli / unit) ** 2, axis=axes)) * np.squeeze(unit, axes)

    def inverse(self) -> Quaternion:
        """q* / |q|²."""
        moduli = abs(self)
        if np.any(moduli == 0):
            raise ZeroDivisionError("The quaternion 0 has no inverse.")
        return self.conjugate() / moduli / moduli

    def sum(self, axis: Axes = None) -> Quaternion:
        return Quaternion(self.array.sum(self._axes(axis)))

    def __neg__(self) -> Quaternion:
        return Quaternion(0 - self.array)

    def __add__(self, other: Operand) -> Quaternion:
        return Quaternion(self.array + _parts(other))

    __radd__ = __add__

    def __sub__(self, other: Operand) -> Quaternion:
        return Quaternion(self.array - _parts(other))

    def __rsub__(self, other: ArrayLike) -> Quaternion:
        return Quaternion(_parts(other) - self.array)

    def __mul__(self, other: Operand) -> Quaternion:
        if isinstance(other, Quaternion):
            return Quaternion(hamilton_product(self.array, other.array))
        return Quaternion(self.array * _real_array(other, "A real factor")[..., None])

    __rmul__ = __mul__  # reached with a real factor only, and reals commute

    def __truediv__(self, other: Operand) -> Quaternion:
        """Right division: p / q = p q⁻¹."""
        if isinstance(other, Quaternion):
            return self * other.inverse()
        return Quaternion(self.array / _real_array(other, "A real divisor")[..., None])

    def __rtruediv__(self, other: ArrayLike) -> Quaternion:
        return self.inverse() * other

    def __matmul__(self, other: Any) -> Quaternion:
        """The product with a quaternion matrix, or with a real one, dense or sparse."""
        if isinstance(other, Quaternion):
            return Quaternion(matrix_product(self.array, other.array))
        return Quaternion(np.stack([self.array[..., j] @ other for j in range(4)], axis=-1))

    def __rmatmul__(self, other: Any) -> Quaternion:
        return Quaternion(np.stack([other @ self.array[..., j] for j in range(4)], axis=-1))

    def __eq__(self, other: Operand) -> Bools:  # type: ignore[override]
        try:
            return np.all(self.array == _parts(other), axis=-1)
        except InputError:
            return NotImplemented

    def __ne__(self, other: Operand) -> Bools:  # type: ignore[override]
        return np.logical_not(self == other)

    def __le__(self, other: Operand) -> Bools:
        return np.all(self.array <= _parts(other), axis=-1)

    def __lt__(self, other: Operand) -> Bools:
        """All four parts are smaller, which is more than `<=` and `!=`."""
        return np.all(self.array < _parts(other), axis=-1)

    def __ge__(self, other: Operand) -> Bools:
        return np.all(self.array >= _parts(other), axis=-1)

    def __gt__(self, other: Operand) -> Bools:
        return np.all(self.array > _parts(other), axis=-1)

    def is_positive(self) -> Bools:
        """All four parts are above 0."""
        return self > 0

    def is_nonnegative(self) -> Bools:
        """No part is below 0."""
        return self >= 0

    def incomparable(self, other: Operand) -> Bools:
        """Neither p ≤ q nor q ≤ p, as with 1 and i."""
        return ~((self <= other) | (self >= other))

    def _axes(self, axis: Axes) -> tuple[int, ...]:
        count = len(self.shape)
        return tuple(range(count)) if axis is None else normalize_axis_tuple(axis, count)


Operand = Quaternion | ArrayLike


class _Parts(np.ndarray):
    """What `np.asanyarray(q)` gives: `q.array`, except that it cannot be a factor.

    SciPy reads `sparse * q` that way, and has no hook that would leave the product to q.
    """

    __array_priority__ = -1  # so that `np.stack` and the like return plain arrays

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if ufunc is np.multiply and method == "__call__":
            raise InputError(
                "This product would take a quaternion's four parts for real numbers. For a sparse "
                "A, write q * A in place of A * q. To multiply the parts, use q.array."
            )
        if "out" in options:
            options["out"] = tuple(map(np.asarray, options["out"]))
        plain = (np.asarray(one) if isinstance(one, _Parts) else one for one in inputs)
        return getattr(ufunc, method)(*plain, **options)


def _real_array(values: Any, subject: str) -> Floats:
    try:
        array = np.asarray(values.toarray() if hasattr(values, "toarray") else values)
        if array.dtype.kind in "biuf" or (array.dtype.kind == "O" and values is not None):
            return array if array.dtype == np.float32 else array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{subject} must be a regular array of real numbers: {error}") from None
    raise InputError(f"{subject} must hold real numbers, not {array.dtype}.")


def _pure(vectors: NDArray[Any]) -> NDArray[Any]:
    array = np.zeros((*vectors.shape[:-1], 4), vectors.dtype)
    for j in range(3):  # NumPy is slow along a last axis this short
        array[..., j + 1] = vectors[..., j]
    return array


def _parts(operand: Operand) -> Floats:
    return (operand if isinstance(operand, Quaternion) else Quaternion.from_real(operand)).array


def _whole_quaternions(index: Any) -> tuple[Any, ...]:
    return (*index, slice(None)) if isinstance(index, tuple) else (index, slice(None))
