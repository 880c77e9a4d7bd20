"""The primal beside its duals, and the reason for any gap between them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import InputError
from ..engines.arithmetic import Arithmetic
from ..engines.decide import decide
from ..engines.residuals import Residuals
from ..numbers import (
    PARTS,
    ROUNDING,
    TOLERANCE,
    Array,
    Number,
    TooClose,
    floats,
    is_exact,
    like,
    modulus,
    rational,
    squared_norm,
)
from .paper_dual import PaperDual, closed_gap, solve_paper_dual
from .primal import Primal, solve_primal
from .problem import QLP


@dataclass(frozen=True, eq=False)
class Duality:
    """The values of a program and its duals, with witnesses. Those are Fractions if `exact`.

    Attributes:
        dual: the corrected dual, max |(b_jᵀy_j)_j| over four multipliers with Aᵀy_j ≤ C. It
            equals the primal, and is inf when that is. Its witness is `solution.y`.
        gap: primal − paper_dual, computed without cancellation; None if the primal is infeasible.
        gap_is_zero: whether the paper's dual reaches the primal; None likewise.
        delta: the least total shortfall Σ_j (z_j − b_jᵀy) of one y; 0 exactly when the gap is.
        explanation: why the gap is or is not zero, in one sentence.
        solution, paper: the primal and the paper's dual, with their proofs.
        residuals: the worst relative violation of each condition, recomputed from A, b and C.
        rational: the same result in Fractions, if it was found in rationals; otherwise None.
    """

    dual: float
    gap: float | None
    gap_is_zero: bool | None
    delta: Number | None
    explanation: str
    solution: Primal
    paper: PaperDual
    residuals: dict[str, float]
    exact: bool = False
    rational: "Duality | None" = None

    @property
    def primal(self) -> float:
        """min |CᵀΓ|, or inf if the program is infeasible."""
        return self.solution.value

    @property
    def paper_dual(self) -> float:
        """max |bᵀy| over one real y, as printed; inf if it is unbounded."""
        return self.paper.value

    @property
    def radicals(self) -> dict[str, Any]:
        """The three values and the gap as SymPy expressions, for an exact result."""
        exact = self.rational or self
        primal, paper = exact.solution.radical, exact.paper.radical
        values = {"primal": primal, "dual": primal, "paper_dual": paper}
        return values if self.gap_is_zero is None else values | {"gap": primal - paper}

    def __repr__(self) -> str:
        names = ("primal", "dual", "paper_dual", "gap_is_zero")
        return f"Duality({', '.join(f'{name}={getattr(self, name)}' for name in names)})"


def check_duality(problem: QLP, *, exact: bool | None = None) -> Duality:
    """Solve a program, the paper's dual (9) and the corrected dual, and check every witness.

        primal      min |CᵀΓ|          AΓ = b, Γ ≥ 0
        paper_dual  max |bᵀy|          Aᵀy ≤ C, bᵀy ≥ 0, for one real y
        dual        max |(b_jᵀy_j)_j|  Aᵀy_j ≤ C, b_jᵀy_j ≥ 0, for each part j of b

    Args:
        problem: the program.
        exact: by default, rationals solve small programs with exact data, and take over wherever
            floats are too close to call, for a few seconds. True always uses them, for as long
            as it takes, and False never does.

    Raises:
        SolverError: if no verdict is certain.

    >>> report = check_duality(QLP([[1, -1]], [[0, 1, -1, 0]], [1, 1]), exact=True)
    >>> report.radicals, report.gap_is_zero
    ({'primal': sqrt(2), 'dual': sqrt(2), 'paper_dual': 0, 'gap': sqrt(2)}, False)
    """
    if not isinstance(problem, QLP):
        raise InputError(f"problem must be a qwd.QLP(A, b, C), not {type(problem).__name__}.")
    return decide(problem.data, _check, exact)


def _check(numbers: Arithmetic) -> Duality:
    primal = solve_primal(numbers)
    residuals = Residuals(primal.residuals)
    if not primal.feasible:
        paper = solve_paper_dual(numbers, primal, residuals)
        explanation = _why_infeasible(numbers.b, primal, paper)
        return Duality(math.inf, None, None, None, explanation, primal, paper, dict(residuals))

    b, z = numbers.b, np.array(primal.components)
    present = np.flatnonzero((b != 0).any(axis=0))
    if len(present) <= 1:
        y, shortfall, zero = primal.y[:, present.max(initial=0)], 0 * z, True
    else:
        y, shortfall, zero = _best_common_multiplier(numbers, z, residuals)
    if zero:
        paper, gap = closed_gap(numbers, primal, y, residuals), 0.0
    else:
        paper = solve_paper_dual(numbers, primal, residuals)
        lead = squared_norm(z) - squared_norm(paper.components)
        if not is_exact(b) and lead <= rational(100 * TOLERANCE) * squared_norm(z):
            raise TooClose("the gap is very small, if there is one")
        gap = float(lead / rational(primal.value + paper.value or math.ulp(0)))
    dual, delta = modulus((primal.y * b).sum(axis=0)), shortfall.sum() * (not zero)
    explanation = _why_zero(present) if zero else _why_not_zero(z, paper.components)
    return Duality(dual, gap, zero, delta, explanation, primal, paper, dict(residuals))


def _best_common_multiplier(
    numbers: Arithmetic, z: Array, residuals: Residuals
) -> tuple[Array, Array, bool]:
    """If any y is optimal for all four parts, so is every y that is optimal for their sum."""
    b, ones = numbers.b, like(z, np.ones(4))
    total = numbers.own_program.solve(b, ones)
    if total.x is None:
        raise TooClose("the sum of four feasible parts seems infeasible")
    scales = z + np.abs(total.y) @ np.abs(b)
    residuals.equations("gap_test", numbers.A, total.x, b, ones)
    residuals.inequalities("gap_test", numbers.A, total.y, numbers.C)
    residuals.at_most("gap_test", numbers.C @ total.x - total.y @ b @ ones, scales.sum())
    shortfall = z - total.y @ b
    return total.y, shortfall, numbers.is_zero(shortfall, scales, z.max())


def _why_zero(present: Array) -> str:
    if len(present) <= 1:
        kind = f"has only its {PARTS[present[0]]} part" if present.any() else "is real"
        return f"The gap is zero because b {kind}, so this is ordinary linear programming duality."
    return (
        "The gap is zero because one real multiplier y is optimal for all four parts of b at once."
    )


def _why_not_zero(z: Array, reached: Array) -> str:
    j = int(np.argmax(z - reached))
    mine, needed = float(reached[j]), float(z[j])
    amount = (
        f"reaches only {mine:.6g}"
        if needed - mine > 1e-4 * needed
        else f"falls short by {float(z[j] - reached[j]):.3g}"
    )
    return (
        "The gap is not zero because no single real multiplier is optimal for all four parts of "
        f"b: the best one {amount} in {_named([j])}, where the optimum is {needed:.6g}."
    )


def _why_infeasible(b: Array, primal: Primal, paper: PaperDual) -> str:
    parts = primal.infeasible_components
    terms = [b[:, j] * primal.y[:, j] for j in parts]
    margin = float(floats(max(term.sum() / np.abs(term).sum() for term in terms)))
    by = f" (by {margin:.2g} of b, less than a float can resolve)" if margin <= ROUNDING else ""
    dual = (
        "yet the paper's dual is finite, because no one ray keeps all four parts of bᵀy ≥ 0"
        if paper.bounded
        else "and both duals are unbounded"
    )
    return (
        f"There is no gap to measure: AΓ = b has no solution Γ ≥ 0 in {_named(parts)}{by}, {dual}."
    )


def _named(parts: list[int]) -> str:
    names = ["real" if j == 0 else PARTS[j] for j in parts]
    if len(names) == 1:
        return f"the {names[0]} part"
    return f"the {', '.join(names[:-1])} and {names[-1]} parts"
