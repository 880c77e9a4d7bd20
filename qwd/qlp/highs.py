"""HiGHS as a proposer of bases. Nothing else that it reports is believed."""

from dataclasses import replace

import highspy
import numpy as np

from .matrix import Indices, Matrix
from .numbers import Array

_OPTIONS = {
    "output_flag": False,
    "presolve": "off",  # each solve starts from the basis of the last
    "solver": "simplex",
    "primal_feasibility_tolerance": 1e-9,
    "dual_feasibility_tolerance": 1e-9,
    "small_matrix_value": 1e-12,
}
_TYPICAL = 64.0  # the size of the data that HiGHS sees, against its absolute tolerances
_DEAREST = 1e12


class ScaledHighs:
    """A program with rows and columns scaled by powers of two, which changes no digit."""

    def __init__(self, matrix: Matrix, costs: Array) -> None:
        n, m = matrix.shape
        sizes = matrix.magnitudes.values
        self.row_scale = _scale(matrix.rows, sizes, n)
        values = matrix.values * self.row_scale[matrix.rows]
        self.column_scale = _scale(matrix.columns, np.abs(values), m)
        self.matrix = replace(matrix, values=values * self.column_scale[matrix.columns])
        self.costs = costs * self.column_scale

        typical = np.median(self.costs[self.costs > 0]) if self.costs.any() else 1.0
        self._highs = highspy.Highs()
        for option, value in _OPTIONS.items():
            self._highs.setOptionValue(option, value)
        self._highs.passModel(
            m, n, len(values),
            int(highspy.MatrixFormat.kColwise), int(highspy.ObjSense.kMinimize), 0.0,
            np.fmin(self.costs / typical * _TYPICAL, _DEAREST),
            np.zeros(m), np.full(m, np.inf), np.zeros(n), np.zeros(n),
            matrix.starts[:-1].astype(np.int32), matrix.rows.astype(np.int32),
            self.matrix.values, np.zeros(m, np.int32),
        )  # fmt: skip

    def propose(self, scaled_rhs: Array) -> tuple[Indices, Array | None]:
        """A basis as columns of [M, I], and a ray if HiGHS takes the program for infeasible."""
        n, m = self.matrix.shape
        largest = np.abs(scaled_rhs).max()
        if 0 < largest < np.inf and len(self.matrix.values):
            rhs = scaled_rhs / largest * _TYPICAL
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


def _scale(groups: Indices, sizes: Array, count: int) -> Array:
    largest = np.zeros(count)
    np.maximum.at(largest, groups, sizes)
    return np.ldexp(1.0, np.clip(-np.frexp(largest)[1], -500, 500))
