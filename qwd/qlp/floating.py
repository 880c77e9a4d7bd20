"""Floating-point solutions, recomputed from a proposed basis with an estimate of their errors."""

from collections.abc import Callable
from functools import partial

import numpy as np

from .highs import MOST_MAGNIFICATIONS, ScaledHighs
from .matrix import Indices, Matrix
from .numbers import ROUNDING, TOLERANCE, Array, TooClose
from .real_program import Solution

_EPSILON = np.finfo(float).eps
_CLEAR = 1000  # so many times its own error, a number has a sign beyond doubt
_DENSE_ROWS = 99  # beyond, LAPACK wakes threads that spin and take a core from HiGHS
_PROBES = 8


class FloatProgram:
    """Returns a solution only if it holds for data within rounding of those given.

    With `literal`, the data have no rounding to hide in, so every tie raises TooClose. With
    `one_unit`, all rows share a unit, and each is solved to the precision of the largest.
    """

    def __init__(
        self, matrix: Matrix, costs: Array, *, literal: bool, one_unit: bool = False
    ) -> None:
        self.highs = ScaledHighs(matrix, costs, scale_rows=not one_unit)
        self.literal, self.one_unit = literal, one_unit
        self.matrix, self.costs = self.highs.matrix, self.highs.costs
        self._probes = np.random.default_rng(0).normal(size=(matrix.shape[0], _PROBES))

    def solve(self, b: Array, u: Array, negligible: float = 0) -> Solution:
        """A variable may miss its bound by `negligible` of the data, if the value stays certain."""
        n, m = self.matrix.shape
        rhs, size = b @ u * self.highs.row_scale, np.abs(b) @ np.abs(u) * self.highs.row_scale
        rhs[np.abs(rhs) <= ROUNDING * size] = 0
        if not (size if self.literal else rhs).any():
            return Solution(np.zeros(n), np.zeros(m), 0.0)
        size += size.max() * self.one_unit
        columns, ray = self.highs.propose(rhs)
        for attempts_left in reversed(range(MOST_MAGNIFICATIONS)):
            basis = _Basis(self.matrix.with_identity.take(columns), self._probes)
            basic, error = basis.solve(rhs, size)
            miss = np.where(columns >= m, np.abs(basic), -basic)
            feasible = miss.max() <= negligible * size.max()
            if feasible or ray is not None:
                break
            _require(attempts_left, "the constraints are ill-conditioned")
            columns, ray = self.highs.magnify(columns, basic)
        if ray is not None and not feasible:
            row = np.argmax(np.abs(basis.matrix.T @ ray))
            unit = np.sign(basic) * (np.arange(n) == row)
            y = self._multipliers(basis, columns, unit, np.zeros(m))
            margin = max(_CLEAR * error[row], TOLERANCE * np.abs(y) @ size)
            _require(rhs @ y > margin, "the program is infeasible by very little, if at all")
            return Solution(y * self.highs.row_scale)

        basic[miss > 0] = 0
        self._refuse_ties(basic, error)
        x = np.zeros(m + n)
        x[columns] = basic
        scale = basis.matrix.magnitudes @ basic + size
        residual = np.abs(basis.matrix @ basic - rhs)
        _require((residual <= TOLERANCE * scale).all(), "the constraints are ill-conditioned")
        basic_costs = np.append(self.costs, np.zeros(n))[columns]
        y = self._multipliers(basis, columns, basic_costs, self.costs)
        value = float(basic_costs @ basic)
        if value == 0:
            y = np.zeros(n)
        doubt = np.abs(y) @ (_EPSILON * scale + residual)
        _require(doubt <= TOLERANCE * value / 4 < np.inf, "the optimum is lost in cancellation")
        return Solution(y * self.highs.row_scale, x[:m] * self.highs.column_scale, value)

    def _multipliers(self, basis: "_Basis", columns: Indices, basic: Array, bound: Array) -> Array:
        """The y with Bᵀy = `basic`, once Mᵀy ≤ `bound` is seen to hold."""
        y, error = basis.solve(basic, np.abs(basic), transposed=True)
        slack = bound - self.matrix.T @ y
        scale = bound + self.matrix.magnitudes.T @ np.abs(y)
        error = ROUNDING * scale + self.matrix.magnitudes.T @ error
        feasible = (slack >= -np.minimum(error, TOLERANCE * scale)).all()
        _require(feasible, "two vertices are too close to tell apart")
        nonbasic = np.isin(np.arange(len(slack)), columns, invert=True)
        self._refuse_ties(slack[nonbasic], error[nonbasic])
        return y

    def _refuse_ties(self, values: Array, errors: Array) -> None:
        _require(not self.literal or (values >= _CLEAR * errors).all(), "the optimum is degenerate")


class _Basis:
    """A square matrix B, factorised."""

    def __init__(self, matrix: Matrix, probes: Array) -> None:
        self.matrix, self._probes = matrix, probes
        try:
            if matrix.shape[0] <= _DENSE_ROWS:
                inverse = np.linalg.inv(matrix.dense())
                self._solvers: tuple[Callable[[Array], Array], ...] = (inverse.dot, inverse.T.dot)
            else:
                from scipy.sparse.linalg import splu

                factors = splu(matrix.to_scipy())
                self._solvers = (factors.solve, partial(factors.solve, trans="T"))
        except (np.linalg.LinAlgError, RuntimeError):
            raise TooClose("the constraints are ill-conditioned") from None

    def solve(self, rhs: Array, size: Array, transposed: bool = False) -> tuple[Array, Array]:
        """B⁻¹ rhs, and how far rounding in B and rhs moves each entry. Smaller entries become 0."""
        matrix, solve = self.matrix.T if transposed else self.matrix, self._solvers[transposed]
        x = solve(rhs)
        for _ in range(2):  # refinement makes the error small in each row, not only in norm
            x += solve(rhs - matrix @ x)
        scale = matrix.magnitudes @ np.abs(x) + size
        scale += _EPSILON * scale.max()
        error = ROUNDING * np.abs(solve(scale[:, None] * self._probes)).max(axis=1)
        _require(np.isfinite(error).all(), "the solution overflows")
        return np.where(np.abs(x) <= error, 0, x), error


def _require(condition: object, reason: str) -> None:
    if not condition:
        raise TooClose(reason)
