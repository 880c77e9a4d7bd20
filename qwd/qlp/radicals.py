"""Exact moduli. They print without SymPy, which takes longer to load than most checks take."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from flint import fmpq

from ..errors import InputError
from .numbers import Number, fraction, squared_norm

_MOST_BITS_FACTORED = 200


class Radical(NamedTuple):
    """coefficient · √radicand.

    >>> print(Radical.modulus([fmpq(3, 2), fmpq(3, 2)]))
    3*sqrt(2)/2
    """

    coefficient: fmpq
    radicand: fmpq

    @classmethod
    def modulus(cls, parts: Iterable[Number]) -> "Radical":
        square = squared_norm(parts)
        product = square.p * square.q
        if product.is_square():
            return cls(fmpq(product.isqrt(), square.q), fmpq(1))
        coefficient = fmpq(1)
        if square.height_bits() <= _MOST_BITS_FACTORED:
            coefficient /= square.q
            for factor, power in product.factor_smooth(15):
                coefficient *= factor ** (power // 2)
        return cls(coefficient, square / coefficient**2)

    def __str__(self) -> str:
        if self.radicand == 1 or not self.coefficient:
            return str(self.coefficient)
        top, bottom = self.coefficient.p, self.coefficient.q
        return f"{top}*" * (top != 1) + f"sqrt({self.radicand})" + f"/{bottom}" * (bottom != 1)

    def minus(self, smaller: "Radical") -> str:
        if smaller.coefficient and smaller.radicand != self.radicand:
            return f"{self} - {smaller}"
        return str(Radical(self.coefficient - smaller.coefficient, self.radicand))


def sympy_modulus(parts: Iterable[Number] | None, exact: bool) -> Any:
    """The modulus of an exact result's `parts`, or ∞ for None."""
    import sympy

    if not exact:
        raise InputError("This result is in floating point. Solve with exact=True for radicals.")
    if parts is None:
        return sympy.oo
    radical = Radical.modulus(parts)
    coefficient, radicand = (sympy.Rational(fraction(number)) for number in radical)
    if radical.radicand.height_bits() > 2 * _MOST_BITS_FACTORED or radicand.q != 1:
        return sympy.sqrt(radicand, evaluate=False)  # or SymPy would try to factor it
    return coefficient * sympy.sqrt(radicand)
