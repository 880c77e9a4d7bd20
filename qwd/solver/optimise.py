"""The exact solve: estimate potentials, pool the promising pairs, solve, and prove the rest."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from . import assignment
from .auction import auction
from .candidates import Candidates, Pairs
from .estimate import estimate_potentials
from .euclidean import DirectCosts
from .jit import interpreting
from .line import monotone_plan
from .masses import north_west_corner
from .simplex import Simplex
from .smoothing import FINE, smooth
from .submatrix import Submatrix

LEAST_CANDIDATES = 64
MOST_DENSE_PAIRS = 100 * 100
_LEAST_TO_SAMPLE = 400
_SLACK_JUMP = 32


class Solution(NamedTuple):
    """A plan in the units of the masses, its pairs' costs, and potentials feasible for all."""

    rows: np.ndarray
    columns: np.ndarray
    masses: np.ndarray
    costs: np.ndarray
    f: np.ndarray
    g: np.ndarray

    def transposed(self) -> "Solution":
        return Solution(self.columns, self.rows, self.masses, self.costs, self.g, self.f)

    def mean(self, values: np.ndarray) -> float:
        """The plan's average of one value a pair."""
        return math.fsum((values * (self.masses / self.masses.sum())).tolist())

    def gap(self) -> float:
        """The primal minus the dual value, pair by pair so that potentials cannot cancel."""
        return self.mean(self.costs - (self.f[self.rows] + self.g[self.columns]))


@dataclass(frozen=True)
class Effort:
    """How to solve.

    Attributes:
        candidates: how many pairs a sweep takes from each row.
        scale: the size of the answer, if it is known to be far below that of typical costs.
            Potentials then start from zero and grow only as far as they must.
        rough: stop at good potentials, without a whole plan or a proof.
    """

    candidates: int = LEAST_CANDIDATES
    scale: float | None = None
    rough: bool = False

    def crumbs(self, total: int) -> int:
        """The mass that may stay unmoved: what rounding the weights leaves over.

        Forced across a pair that a huge cost forbids, it would swamp a small answer.
        """
        return total >> 50 if self.scale and total >> 59 else 0


def optimise(costs: Submatrix, a: np.ndarray, b: np.ndarray, effort: Effort) -> Solution:
    """Move the positive whole masses `a` onto `b` at least cost."""
    n, m = costs.shape
    if n <= assignment.MOST_POINTS and not effort.scale and _is_assignment(a, b):
        dense, rows = costs.dense(), np.arange(n)
        columns, f, g = assignment.assign(dense)
        return Solution(rows, columns, a, dense[rows, columns], f, g)
    if n * m <= MOST_DENSE_PAIRS or interpreting():
        return _optimise_dense(costs.dense(), a, b, effort)
    if isinstance(line := costs.source, DirectCosts) and line.depth == 1 and not effort.scale:
        rows, columns, masses, g = monotone_plan(
            line.x[costs.rows, 0], line.y[costs.columns, 0], a, b
        )
        g *= line.unit
        return Solution(rows, columns, masses, costs.pairs(rows, columns), costs.transform(g), g)
    if n < m:
        return optimise(costs.transposed(), b, a, effort).transposed()

    from_zero = effort.scale or n < _LEAST_TO_SAMPLE
    g, crowded = (
        (np.zeros(m), False) if from_zero else estimate_potentials(costs, a, b, _rough_potentials)
    )
    pool = Candidates(costs, a, b, effort.candidates, crowded)
    bounds = _Bounds(costs, a, b, shown=not effort.rough)
    bounds.sweep(pool, g)
    if effort.scale:
        simplex = Simplex(a, b, pool.pairs.minima(g), g, effort.scale)
    else:
        simplex = _head_start(pool.pairs, a, b, g)

    stranded = total = int(a.sum())
    while True:
        simplex.optimise(pool.pairs)
        f, g = simplex.f, simplex.g
        left_a, left_b = simplex.stranded()
        before, stranded = stranded, int(left_a.sum())
        stranded *= stranded > effort.crumbs(total)
        if effort.rough and stranded < total / 100:
            return Solution(*simplex.plan(), f, g)
        if 0 < stranded < 0.7 * before:  # the pool still has ways to offer
            simplex.set_slack(2 * simplex.slack)
            continue

        rows, columns = pool.unproved(f - simplex.tolerance, g)
        if not stranded and not len(rows) + len(columns):
            return Solution(*simplex.plan(), pool.feasible(f, g), g)
        # Pairs that complete the plan bound its cost, and make sure that the loop ends.
        sources, targets, masses = north_west_corner(left_a, left_b)
        lengths = costs.pairs(sources, targets)
        bounds.upper = min(bounds.upper, simplex.cost + (masses / total * lengths).sum())
        if pool.worth_rescanning(rows, columns):
            pool.rescan(rows, columns)
        else:
            bounds.sweep(pool, g)
        if stranded:
            pool.add(sources, targets, lengths)
            pool.add_cheapest(np.flatnonzero(left_a), np.flatnonzero(left_b), g, 16)
            simplex.set_slack(_SLACK_JUMP * simplex.slack)


def _is_assignment(a: np.ndarray, b: np.ndarray) -> bool:
    return len(a) == len(b) and bool(((a == a[0]) & (b == a[0])).all())


def _optimise_dense(costs: np.ndarray, a: np.ndarray, b: np.ndarray, effort: Effort) -> Solution:
    """A small problem needs no pool: the simplex method prices all its pairs."""
    n, m = costs.shape
    pairs = Pairs.from_table(np.arange(n * m, dtype=np.int32) % m, costs)
    f = costs.min(axis=1)
    slack = effort.scale or 2 * float(costs.max() - f.min()) or 1.0
    simplex = Simplex(a, b, f, np.zeros(m), slack)
    simplex.optimise(pairs)
    while simplex.stranded()[0].sum() > effort.crumbs(int(a.sum())):
        simplex.set_slack(_SLACK_JUMP * simplex.slack)
        simplex.optimise(pairs)
    f, g = simplex.f, simplex.g
    return Solution(*simplex.plan(), np.minimum(f, (costs - g).min(axis=1)), g)


def _head_start(pool: Pairs, a: np.ndarray, b: np.ndarray, g: np.ndarray) -> Simplex:
    """A simplex that starts near the optimum, by the heuristic that suits the masses."""
    spread = pool.spread(g)
    if _is_assignment(a, b) and (sale := auction(pool, g, spread)):
        places, g = sale
        simplex = Simplex(a, b, pool.minima(g), g, 4 * spread)
        simplex.start_from(pool.columns[places], pool.costs[places])
        return simplex
    g = smooth(pool, a, b, g, FINE)
    # Little slack keeps the tree shallow while most of the mass finds its place.
    return Simplex(a, b, pool.minima(g), g, spread / 25)


def _rough_potentials(
    costs: Submatrix, a: np.ndarray, b: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    solution = optimise(costs, a, b, Effort(rough=True))
    return solution.f, solution.g


class _Bounds:
    """The best bounds so far on the optimum, for the progress bar."""

    def __init__(self, costs: Submatrix, a: np.ndarray, b: np.ndarray, shown: bool) -> None:
        self._progress = costs.progress if shown and costs.progress.visible else None
        self._a, self._b, self.upper = a, b, math.inf
        self.lower = 0.0 if costs.source.unit else -math.inf  # a matrix may hold negative costs
        if self._progress and math.prod(costs.shape) > 1e8:
            rows, columns, masses = north_west_corner(a, b)
            self.upper = np.average(costs.pairs(rows, columns), weights=masses)

    def sweep(self, pool: Candidates, g: np.ndarray) -> None:
        """Sweep under the potentials `g`; their c-transform gives a lower bound."""
        self._show(f"Sweep {pool.sweeps + 1}")
        pool.sweep(g)
        if self._progress:
            dual = np.average(pool.pairs.minima(g), weights=self._a) + np.average(
                g, weights=self._b
            )
            self.lower = max(self.lower, dual)
            self._show("Solving")

    def _show(self, stage: str) -> None:
        if self._progress:
            self._progress.description = f"{stage}: {self.lower:.5g} ≤ QWD ≤ {self.upper:.5g}"
            self._progress.advance(0)
