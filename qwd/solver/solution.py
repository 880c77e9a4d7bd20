"""What every way of solving returns."""

import numpy as np


def total(terms: np.ndarray) -> float:
    """A sum that does not depend on the order of its terms."""
    return float(np.sort(terms).sum(dtype=np.longdouble))


class Solution:
    """A plan in the units of the masses, its pairs' costs, and potentials feasible for all pairs.

    Attributes:
        size: the plan's mean absolute cost.
        gap: the primal minus the dual value, summed pair by pair so that potentials cannot cancel.
    """

    def __init__(
        self,
        rows: np.ndarray,
        columns: np.ndarray,
        masses: np.ndarray,
        costs: np.ndarray,
        f: np.ndarray,
        g: np.ndarray,
    ) -> None:
        self.rows, self.columns, self.masses, self.costs = rows, columns, masses, costs
        self.f, self.g = f, g
        self._shares = masses / masses.sum()
        self.size = float((np.abs(costs) * self._shares).sum())
        self.gap = float(((costs - (f[rows] + g[columns])) * self._shares).sum())

    def distance(self) -> float:
        return total(self.costs * self._shares)

    def reach(self) -> float:
        """The size of the potentials, in proportion to which they are rounded."""
        return float(np.abs(self.f).max() + np.abs(self.g).max())

    def transposed(self) -> "Solution":
        return Solution(self.columns, self.rows, self.masses, self.costs, self.g, self.f)
