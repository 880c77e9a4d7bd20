"""HiGHS as a proposer of bases. Nothing else that it reports is believed."""

from dataclasses import replace
from typing import Any

import highspy
import numpy as np

from .matrix import Indices, Matrix
from .numbers import Array

_OPTIONS: dict[str, Any] = {
    "output_flag": False,
    "presolve": "off",  # each solve starts from the basis of the last
    "solver": "simplex",
    "primal_feasibility_tolerance": 1e-9,
    "dual_feasibility_tolerance": 1e-9,
    "small_matrix_value": 1e-12,
}
_TYPICAL = 64.0  # the size of the data that HiGHS sees, against its absolute tolerances
_HUGE = 1e12
_PLAINLY_DEAR = 1e6
_MOST_SCALING_PASSES = 20
MOST_MAGNIFICATIONS = 40  # each gains about nine digits

Proposal = tuple[Indices, Array | None]


class ScaledHighs:
    """A program with rows and columns scaled by powers of two, which changes no digit."""

    def __init__(self, matrix: Matrix, costs: Array, *, scale_rows: bool = True) -> None:
        n, m = matrix.shape
        self.row_scale = _row_scale(matrix) if scale_rows else np.ones(n)
        exponents = np.frexp(matrix.values * self.row_scale[matrix.rows])[1].astype(float)
        self.column_scale = np.exp2(-_maxima(matrix.columns, exponents, m))
        values = matrix.values * self.row_scale[matrix.rows] * self.column_scale[matrix.columns]
        self.matrix = replace(matrix, values=values)
        self.costs = costs * self.column_scale

        typical = np.median(self.costs[self.costs > 0]) if self.costs.any() else 1.0
        self._objective = np.fmin(self.costs / typical * _TYPICAL, _HUGE)
        self._highs: Any = highspy.Highs()
        for option, value in _OPTIONS.items():
            self._highs.setOptionValue(option, value)
        self._highs.passModel(
            m, n, len(values),
            int(highspy.MatrixFormat.kColwise), int(highspy.ObjSense.kMinimize), 0.0,
            self._objective, np.zeros(m), np.full(m, np.inf), np.zeros(n), np.zeros(n),
            matrix.starts[:-1].astype(np.int32), matrix.rows.astype(np.int32),
            self.matrix.values, np.zeros(m, np.int32),
        )  # fmt: skip

    def propose(self, scaled_rhs: Array) -> Proposal:
        """A basis as columns of [M, I], and a ray if HiGHS takes the program for infeasible."""
        largest = np.abs(scaled_rhs).max()
        return self._run(scaled_rhs / largest * _TYPICAL if largest else scaled_rhs)

    def magnify(self, basis: Indices, scaled_values: Array) -> Proposal:
        """Go on from the last basis, whose variables miss their bounds by less than HiGHS sees.

        HiGHS solves for the change in the variables, enlarged until the worst miss is plain.
        """
        n, m = self.matrix.shape
        structural = basis < m
        miss = np.where(structural, -scaled_values, np.abs(scaled_values)).max()
        values = np.minimum(scaled_values / miss * _TYPICAL, _HUGE)
        if not np.isfinite(values).all():
            return basis, None
        rhs, columns = np.zeros(n), basis[structural].astype(np.int32)
        rhs[basis[~structural] - m] = values[~structural]
        upper = np.full(len(columns), np.inf)
        lower = np.where(values < _HUGE, -values, -np.inf)[structural]
        self._highs.changeColsBounds(len(columns), columns, lower, upper)
        proposal = self._run(rhs)
        self._highs.changeColsBounds(len(columns), columns, np.zeros(len(columns)), upper)
        return proposal

    def reprice(self, reduced_costs: Array | None) -> None:
        """Minimise these instead, with the most negative made plain; or, for None, the costs."""
        objective = self._objective
        if reduced_costs is not None:
            scaled = reduced_costs * self.column_scale
            objective = np.fmin(scaled / -scaled.min() * _TYPICAL, _PLAINLY_DEAR)
        columns = np.arange(len(objective), dtype=np.int32)
        self._highs.changeColsCost(len(objective), columns, objective)

    def _run(self, rhs: Array) -> Proposal:
        n, m = self.matrix.shape
        if not len(self.matrix.values):  # HiGHS keeps no basis for an empty matrix
            return m + np.arange(n), np.eye(1, n, int(np.abs(rhs).argmax()))[0]
        if np.isfinite(rhs).all():
            self._highs.changeRowsBounds(n, np.arange(n, dtype=np.int32), rhs, rhs)
            self._highs.run()
            status = self._highs.getModelStatus()
            infeasible = status == highspy.HighsModelStatus.kInfeasible
            if infeasible or status == highspy.HighsModelStatus.kOptimal:
                found, basic = self._highs.getBasicVariables()
                if found == highspy.HighsStatus.kOk:
                    basis = np.where(basic >= 0, basic, m - 1 - basic).astype(np.intp)
                    return basis, self._highs.getDualRay()[2] if infeasible else None
            self._highs.clearSolver()
        return m + np.arange(n), None


def _row_scale(matrix: Matrix) -> Array:
    """Brings each row's maximum near 1, once geometric means have undone the columns' units."""
    n, m = matrix.shape
    rows, columns = matrix.rows, matrix.columns
    exponents, row, column = np.frexp(matrix.values)[1].astype(float), np.zeros(n), np.zeros(m)
    in_row = np.maximum(np.bincount(rows, minlength=n), 1)
    in_column = np.maximum(np.diff(matrix.starts), 1)
    for _ in range(_MOST_SCALING_PASSES):
        row = np.bincount(rows, exponents - column[columns], n) / in_row
        before, column = column, np.bincount(columns, exponents - row[rows], m) / in_column
        if np.abs(column - before).max() < 1:
            break
    return np.exp2(-_maxima(rows, exponents - np.rint(column)[columns], n))


def _maxima(groups: Indices, exponents: Array, count: int) -> Array:
    largest = np.full(count, -np.inf)
    np.maximum.at(largest, groups, exponents)
    return np.where(np.isfinite(largest), np.clip(largest, -500, 500), 0)
