"""A network simplex that keeps its basis while the candidate pairs change."""

import math

import numpy as np

from .candidates import Pairs
from .pivots import SHORTLIST, pivot, shortlist

_TOLERANCE = 1e-13  # of the plan's cost: where pairs tie, smaller gains are rounding noise
_MOST_STEPS_A_CALL = 50_000_000  # a fraction of a second, after which Ctrl-C is heard


class Simplex:
    """The transport problem on some pairs, with a detour for mass that they cannot carry.

    Mass may go from row i to column j by way of the root, for f[i] + g[j] + slack, where f and g
    are the estimated potentials. So there is always a basis, potentials stay near the estimate,
    and no huge artificial cost takes up their digits.
    """

    def __init__(
        self, a: np.ndarray, b: np.ndarray, f: np.ndarray, g: np.ndarray, slack: float
    ) -> None:
        self.n, self.root = len(a), len(a) + len(b)
        self._estimate = np.concatenate([f, g])
        self._reach = float(np.abs(f).max() + np.abs(g).max())
        self.parent = np.full(self.root + 1, self.root, np.int64)
        self.flow = np.concatenate([a, b, [0]])
        self.length = np.zeros(self.root + 1)
        self.potential = np.zeros(self.root + 1, np.int64)
        self._total, self.tolerance = int(a.sum()), 0.0
        self.set_slack(slack)

    def set_slack(self, slack: float) -> None:
        """Make the detour dearer. The grid of costs coarsens to suit the largest potential."""
        self.slack = slack
        bits = min(50, 61 - self.root.bit_length())  # a path's sum must fit in 64 bits
        self._scale = 2.0 ** min(bits - math.frexp(self._reach + slack)[1], 1020)
        costs = self._estimate.copy()
        costs[: self.n] += slack
        self._root_costs = self._whole(costs) / self._scale
        np.copyto(self.length[:-1], self._root_costs, where=self.parent[:-1] == self.root)

    def start_from(self, partners: np.ndarray, costs: np.ndarray) -> None:
        """Begin with a perfect matching of rows to columns, all of equal mass."""
        self.parent[: self.n], self.length[: self.n] = self.n + partners, costs
        self.flow[self.n :] = 0

    def optimise(self, pool: Pairs) -> None:
        """Pivot to the optimum over `pool`, pricing only a shortlist most of the time."""
        places = SHORTLIST * self.root
        values, arcs = np.empty(places), np.empty(places, np.int64)
        tails, heads = np.empty((2, places + self.root), np.int32)
        costs = np.empty(places + self.root)
        tree = (self.parent, self.length, self.flow, self.potential, self._scale)
        budget = min(10 * len(pool.costs) + 100_000, _MOST_STEPS_A_CALL)
        count = 0  # the first call only sets the potentials
        while True:
            listed = (tails[:count], heads[:count], costs, self._whole(costs[:count]))
            workspace = np.zeros((4, self.root + 1), np.int64)
            pivot(*listed, *tree, int(self.tolerance * self._scale), budget, *workspace)
            self.tolerance = math.floor(_TOLERANCE * self.cost() * self._scale) / self._scale
            values.fill(np.inf)
            potential = self.potential / self._scale
            count, least = shortlist(
                *pool, self._root_costs, potential, values, arcs, tails, heads, costs
            )
            if least >= -self.tolerance:
                return

    def _whole(self, costs: np.ndarray) -> np.ndarray:
        return np.floor(costs * self._scale).astype(np.int64)

    def cost(self) -> float:
        """The mean absolute cost of the mass that takes no detour."""
        shares = np.where(self.parent == self.root, 0.0, self.flow / self._total)
        return float((shares * np.abs(self.length)).sum())

    def potentials(self) -> tuple[np.ndarray, np.ndarray]:
        potential = self.potential / self._scale
        return potential[: self.n], potential[self.n : -1]

    def stranded(self) -> tuple[np.ndarray, np.ndarray]:
        """The mass of each row, and of each column, that takes the detour."""
        mass = np.where(self.parent == self.root, self.flow, 0)
        return mass[: self.n], mass[self.n : -1]

    def plan(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The rows, columns, masses and costs of the pairs that carry mass."""
        nodes = np.flatnonzero((self.parent != self.root) & (self.flow > 0))
        parents = self.parent[nodes]
        rows, columns = np.minimum(nodes, parents), np.maximum(nodes, parents) - self.n
        return rows, columns, self.flow[nodes], self.length[nodes]
