"""A network simplex that keeps its basis while the candidate pairs change."""

import math
from collections.abc import Callable

import numpy as np

from .candidates import Pairs
from .pivots import SHORTLIST, improve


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
        self._total = float(a.sum())
        self.set_slack(slack)

    def set_slack(self, slack: float) -> None:
        """Make the detour dearer. The grid of costs coarsens to suit the largest potential."""
        self.slack = slack
        bits = min(50, 61 - self.root.bit_length())  # a path's sum must fit in 64 bits
        self._scale = 2.0 ** min(bits - math.frexp(self._reach + slack)[1], 1020)
        costs = self._estimate.copy()
        costs[: self.n] += slack
        self._root_costs = np.floor(costs * self._scale) / self._scale
        np.copyto(self.length[:-1], self._root_costs, where=self.parent[:-1] == self.root)

    def start_from(self, partners: np.ndarray, costs: np.ndarray) -> None:
        """Begin with a perfect matching of rows to columns, all of equal mass."""
        self.parent[: self.n], self.length[: self.n] = self.n + partners, costs
        self.flow[self.n :] = 0

    def optimise(self, pool: Pairs) -> None:
        """Pivot to the optimum over `pool`, which sets the potentials `f` and `g`.

        They are feasible on the pool within `tolerance`, and `cost` is that of `plan`.
        """
        places, most = SHORTLIST * self.root, (SHORTLIST + 1) * self.root
        listed = (
            np.empty(most, np.int32),
            np.empty(most, np.int32),
            np.empty(most),
            np.empty(most, np.int64),
        )
        best = (np.empty(places), np.empty(places, np.int64))
        work = tuple(np.empty((4, self.root + 1), np.int64))
        tree = (self.parent, self.length, self.flow, np.zeros(self.root + 1, np.int64))
        problem = (tuple(pool), self._root_costs, tree, self._scale, self._total)
        potential, optimal = np.empty(self.root), False
        while not optimal:
            optimal, self.tolerance, self.cost = improve(*problem, listed, best, work, potential)
        self.f, self.g = potential[: self.n], potential[self.n :]

    def stranded(self) -> tuple[np.ndarray, np.ndarray]:
        """The mass of each row, and of each column, that takes the detour."""
        mass = np.where(self.parent == self.root, self.flow, 0)
        return mass[: self.n], mass[self.n : -1]

    def plan(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The rows, columns, masses and costs of the pairs that carry mass."""
        nodes = np.flatnonzero((self.parent != self.root) & (self.flow > 0))
        return *self._pairs(nodes), self.flow[nodes], self.length[nodes]

    def reprice(self, costs: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> bool:
        """Give the pairs of the basis these costs. Returns whether any has changed."""
        nodes = np.flatnonzero(self.parent != self.root)
        before, self.length[nodes] = self.length[nodes], costs(*self._pairs(nodes))
        return not np.array_equal(before, self.length[nodes])

    def _pairs(self, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        parents = self.parent[nodes]
        return np.minimum(nodes, parents), np.maximum(nodes, parents) - self.n
