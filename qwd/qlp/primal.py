"""The primal program (8), which separates into four real ones."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import InputError
from .arithmetic import Arithmetic
from .numbers import Array, Number, like, modulus, radical
from .residuals import Residuals


@dataclass(frozen=True, eq=False)
class Primal:
    """min |CᵀΓ| subject to AΓ = b, Γ ≥ 0, with its proof. Numbers are Fractions if `exact`.

    Attributes:
        components: the optimum z_j of each of the four real programs; inf if one is infeasible.
        gamma: an optimal Γ of shape (m, 4), or None if the program is infeasible.
        y: (n, 4). Column j has Aᵀy ≤ C and b_jᵀy = z_j, or Aᵀy ≤ 0 < b_jᵀy if z_j is inf.
        residuals: the worst relative violation of each of these conditions.
        method: "highs", "transport", "exact", "cvxpy" or "pot": what found the solution.
        rational: the same result in Fractions, if floats were too close to call; otherwise None.
    """

    components: tuple[Number, ...]
    gamma: Array | None
    y: Array
    residuals: dict[str, float]
    method: str
    exact: bool = False
    rational: "Primal | None" = None

    @property
    def feasible(self) -> bool:
        return self.gamma is not None

    @property
    def infeasible_components(self) -> list[int]:
        return [j for j, z in enumerate(self.components) if isinstance(z, float) and z == math.inf]

    @property
    def value(self) -> float:
        """|z|, or inf."""
        return modulus(self.components)

    @property
    def radical(self) -> Any:
        """The value as a SymPy expression."""
        exact = self.rational or self
        return exact_modulus(exact.components if self.feasible else None, exact.exact)


def solve_primal(numbers: Arithmetic) -> Primal:
    solutions = numbers.solve_components()
    A, b, C, residuals = numbers.A, numbers.b, numbers.C, Residuals()
    components, columns = [], []
    for j, solution in enumerate(solutions):
        x, y = solution.x, solution.y
        if x is None:
            residuals.ray("infeasibility_certificate", A, y, b[:, j], C)
            components.append(math.inf)
            continue
        residuals.equations("primal_feasibility", A, x, b, like(b, np.arange(4) == j))
        slack = residuals.inequalities("dual_feasibility", A, y, C)
        used = np.flatnonzero(x)
        value = C[used] @ x[used] + 0 * C[0]
        residuals.at_most("complementary_slackness", np.abs(slack[used]) @ x[used], value)
        residuals.at_most("strong_duality", abs(value - b[:, j] @ y), value)
        components.append(value)
        columns.append(x)
    gamma = np.stack(columns, axis=1) if len(columns) == 4 else None
    y = np.stack([solution.y for solution in solutions], axis=1)
    return Primal(tuple(components), gamma, y, dict(residuals), numbers.method)


def exact_modulus(parts: Any, exact: bool) -> Any:
    """A SymPy radical, or ∞ for None."""
    import sympy

    if not exact:
        raise InputError("This result is in floating point. Solve with exact=True for radicals.")
    return sympy.oo if parts is None else radical(parts)
