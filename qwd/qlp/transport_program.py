"""Programs whose matrix is that of a transport problem, in any order of rows and columns."""

import math
from dataclasses import dataclass

import numpy as np

from .data import Entries
from .matrix import Indices
from .numbers import ROUNDING, TOLERANCE, Array, TooClose, rational
from .reading import Numbers
from .real_program import Solution


@dataclass(frozen=True, eq=False)
class Network:
    """Column `routes[a, b]` of A joins row `sources[a]` to row `targets[b]`."""

    sources: Indices
    targets: Indices
    routes: Indices

    @classmethod
    def find(cls, A: Entries) -> "Network | None":
        n, m = A.shape
        if len(A.rows) != 2 * m or (A.values.floats != 1).any():
            return None
        if A.values.given is not None and (A.values.rationals != 1).any():
            return None
        if (A.columns.reshape(m, 2) != np.arange(m)[:, None]).any():
            return None
        first, second = A.rows[0::2], A.rows[1::2]
        is_target = np.zeros(n, bool)
        is_target[second[first == 0]] = True
        sources, targets = np.flatnonzero(~is_target), np.flatnonzero(is_target)
        if len(sources) * len(targets) != m or (is_target[first] == is_target[second]).any():
            return None
        rank = np.empty(n, np.intp)
        rank[sources], rank[targets] = np.arange(len(sources)), np.arange(len(targets))
        routes = np.full((len(sources), len(targets)), -1)
        source = np.where(is_target[first], second, first)
        routes[rank[source], rank[first + second - source]] = np.arange(m)
        return cls(sources, targets, routes) if routes.min() >= 0 else None

    def entries(self) -> Entries:
        """A for routes numbered row by row and sources listed first, as in Eq. (16)."""
        source, target = np.indices(self.routes.shape)
        rows = np.stack([self.sources[source], self.targets[target]], axis=-1).ravel()
        shape = (len(self.sources) + len(self.targets), self.routes.size)
        return Entries(shape, rows, np.arange(len(rows)) // 2, Numbers(np.ones(len(rows))))

    @classmethod
    def standard(cls, n: int, m: int) -> "Network":
        return cls(np.arange(n), n + np.arange(m), np.arange(n * m).reshape(n, m))


class TransportProgram:
    """Solves by qwd's certified transport solver. `literal_b` is b, if it has no rounding."""

    def __init__(self, network: Network, costs: Array, literal_b: Numbers | None) -> None:
        self.network, self.costs, self.literal_b = network, costs[network.routes], literal_b
        self.side = np.ones(sum(self.costs.shape))
        self.side[network.targets] = -1

    def solve(self, b: Array, u: Array) -> Solution:
        from ..solver import transport_from_costs

        masses, network = b @ u, self.network
        if masses.min() < 0:
            return Solution(-np.eye(1, len(masses), int(masses.argmin()))[0])
        if not masses.any():
            return Solution(np.zeros(len(masses)), np.zeros(self.costs.size), 0.0)
        total, excess = masses.sum() / 2, math.fsum(self.side * masses)
        if abs(excess) > TOLERANCE * total:
            return Solution(self.side * np.sign(excess))
        if abs(excess) > 2 * ROUNDING * total or self._unbalanced_exactly(u):
            raise TooClose("the masses are out of balance by very little")

        result = transport_from_costs(self.costs, masses[network.sources], masses[network.targets])
        plan, x, y = result.plan.tocoo(), np.zeros(self.costs.size), np.empty(len(masses))
        x[network.routes[plan.row, plan.col]] = plan.data * total
        f = result.f - np.average(result.f, weights=masses[network.sources])
        y[network.sources], y[network.targets] = f, (self.costs - f[:, None]).min(axis=0)
        if not result.distance:
            y[:] = 0
        if ROUNDING * np.abs(y) @ masses > 4 * TOLERANCE * result.distance * total:
            raise TooClose("the optimum is lost in cancellation")
        return Solution(y, x, result.distance * total)

    def _unbalanced_exactly(self, u: Array) -> bool:
        if self.literal_b is None:
            return False
        b = self.literal_b.rationals
        excess = b[self.network.sources].sum(axis=0) - b[self.network.targets].sum(axis=0)
        return excess @ np.array([rational(weight) for weight in u]) != 0
