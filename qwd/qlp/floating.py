"""Floating-point solutions, recomputed from a proposed basis with an estimate of their errors."""

from collections.abc import Callable
from functools import cached_property, lru_cache, partial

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

    With `literal`, the data have no rounding to hide in, so a tie raises TooClose unless it is
    known to be true. With `whole`, M and b are integers, and so is each cost whose float is one.
    With `one_unit`, all rows share a unit, and each is solved to the precision of the largest.
    """

    def __init__(
        self,
        matrix: Matrix,
        costs: Array,
        *,
        literal: bool = False,
        whole: bool = False,
        one_unit: bool = False,
    ) -> None:
        self.highs = ScaledHighs(matrix, costs, scale_rows=not one_unit)
        self.literal, self.one_unit = literal, one_unit
        self._whole, self._whole_costs = whole, whole and not (costs % 1).any()
        self.matrix, self.costs = self.highs.matrix, self.highs.costs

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
            basis = _Basis(self.highs, columns)
            basic, error = basis.solve(rhs, size)
            miss = np.where(columns >= m, np.abs(basic), -basic)
            feasible = miss.max() <= negligible * size.max()
            if feasible or ray is not None:
                break
            columns, ray = self.highs.magnify(columns, basic)
            moved = ray is not None or set(columns) != set(basis.columns)
            _require(attempts_left and moved, "the constraints are ill-conditioned")
        if ray is not None and not feasible:
            signs = self.highs.signs(columns, ray)
            signs *= np.sign(signs @ basic)
            grain = self._whole / self.highs.units(columns)[signs != 0].max(initial=0)
            y = self._multipliers(basis, signs, np.zeros(m), grain)
            margin = max(_CLEAR * np.abs(signs) @ error, TOLERANCE * np.abs(y) @ size)
            _require(rhs @ y > margin, "the program is infeasible by very little, if at all")
            y *= self.highs.row_scale
            return Solution(y / np.abs(y).max())

        basic[miss > 0] = 0
        if self.literal:
            whole = self._whole and not (u % 1).any()
            self._refuse_ties(basis, basic, error, whole / self.highs.units(columns))
        x = np.zeros(m + n)
        x[columns] = basic
        scale = basis.magnitudes @ basic + size
        residual = np.abs(basis.matrix @ basic - rhs)
        _require((residual <= TOLERANCE * scale).all(), "the constraints are ill-conditioned")
        basic_costs = np.append(self.costs, np.zeros(n))[columns]
        y = self._multipliers(basis, basic_costs, self.costs, self._whole_costs)
        value = float(basic_costs @ basic)
        if value == 0:
            y = np.zeros(n)
        doubt = np.abs(y) @ (_EPSILON * scale + residual)
        _require(doubt <= TOLERANCE * value / 4 < np.inf, "the optimum is lost in cancellation")
        return Solution(y * self.highs.row_scale, x[:m] * self.highs.column_scale, value)

    def _multipliers(self, basis: "_Basis", basic: Array, bound: Array, grain: float) -> Array:
        """The y with Bᵀy = `basic`, once Mᵀy ≤ `bound` is seen to hold.

        Before scaling, `basic` and `bound` are multiples of `grain`, which is 0 if none is known.
        """
        y, error = basis.solve(basic, np.abs(basic), transposed=True)
        slack = bound - self.matrix.operator.T @ y
        scale = bound + self.matrix.magnitudes.T @ np.abs(y)
        error = ROUNDING * scale + self.matrix.magnitudes.T @ error
        feasible = (slack >= -np.minimum(error, TOLERANCE * scale)).all()
        _require(feasible, "two vertices are too close to tell apart")
        if self.literal:
            slack[basis.columns[basis.columns < len(slack)]] = np.inf  # 0 by construction
            self._refuse_ties(basis, slack, error, grain * self.highs.column_scale)
        return y

    def _refuse_ties(self, basis: "_Basis", values: Array, errors: Array, grains: Array) -> None:
        """By Cramer's rule the true values are multiples of grains / det B: a smaller one is 0."""
        if (tied := values < _CLEAR * errors).any():
            true = 2 * _CLEAR * errors[tied] * basis.determinant < grains[tied]
            _require(true.all(), "the optimum is degenerate")


class _Basis:
    """The square matrix B of some `columns` of the scaled [M, I], factorised."""

    def __init__(self, highs: ScaledHighs, columns: Indices) -> None:
        self._highs, self.columns = highs, columns
        square = highs.matrix.with_identity.take(columns)
        self.matrix, self.magnitudes = square.operator, square.magnitudes
        try:
            if len(columns) <= _DENSE_ROWS:
                dense = self.matrix if isinstance(self.matrix, np.ndarray) else square.dense()
                inverse = np.linalg.inv(dense)
                self._solvers: tuple[Callable[[Array], Array], ...] = inverse.dot, inverse.T.dot
                self._log_determinant = lambda: np.linalg.slogdet(dense).logabsdet
            else:
                from scipy.sparse.linalg import splu

                factors = splu(square.to_scipy())
                self._solvers = factors.solve, partial(factors.solve, trans="T")
                self._log_determinant = lambda: np.log(np.abs(factors.U.diagonal())).sum()
        except (np.linalg.LinAlgError, RuntimeError):
            raise TooClose("the constraints are ill-conditioned") from None

    @cached_property
    def determinant(self) -> float:
        """|det B| before scaling."""
        scales = self._highs.units(self.columns) * self._highs.row_scale
        return np.exp(self._log_determinant() - np.log(scales).sum())

    def solve(self, rhs: Array, size: Array, transposed: bool = False) -> tuple[Array, Array]:
        """B⁻¹ rhs, and how far rounding in B and rhs moves each entry. Smaller entries become 0."""
        matrix, magnitudes, solve = self.matrix, self.magnitudes, self._solvers[transposed]
        if transposed:
            matrix, magnitudes = matrix.T, magnitudes.T
        x = solve(rhs)
        for _ in range(2):  # refinement makes the error small in each row, not only in norm
            x += solve(rhs - matrix @ x)
        scale = magnitudes @ np.abs(x) + size
        scale += _EPSILON * scale.max()
        error = ROUNDING * np.abs(solve(scale[:, None] * _probes(len(x)))).max(axis=1)
        _require(np.isfinite(error).all(), "the solution overflows")
        return np.where(np.abs(x) <= error, 0, x), error


@lru_cache(maxsize=4)
def _probes(rows: int) -> Array:
    return np.random.default_rng(0).normal(size=(rows, _PROBES))


def _require(condition: object, reason: str) -> None:
    if not condition:
        raise TooClose(reason)
