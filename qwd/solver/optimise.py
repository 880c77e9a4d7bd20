"""The exact solve: estimate potentials, pool the promising pairs, solve, and prove the rest."""

import math
from dataclasses import dataclass

import numpy as np

from .auction import auction
from .candidates import Candidates, Pairs
from .closed_forms import from_one_point
from .dense import optimise_dense
from .estimate import Texture, estimate_potentials
from .jit import interpreting
from .masses import crumbs, is_assignment, north_west_corner
from .simplex import Simplex
from .smoothing import FINE, smooth
from .solution import Solution
from .submatrix import Submatrix

LEAST_CANDIDATES = 64
_MOST_DENSE_PAIRS = 450_000
_LEAST_TO_SAMPLE = 400
_AUCTION_PASSES, _PATIENT_PASSES = 30, 120
_SLACK_JUMP = 32
_JUMPS_BEFORE_A_SWEEP = 2


@dataclass(frozen=True)
class Effort:
    """How to solve.

    Attributes:
        candidates: how many pairs a sweep takes from each row.
        scale: the size of the answer, if it is known to be far below that of typical costs.
            Potentials then start from zero and grow only as far as they must.
        rough: the problem is a sample, for which good potentials are enough.
    """

    candidates: int = LEAST_CANDIDATES
    scale: float | None = None
    rough: bool = False


def is_dense(costs: Submatrix) -> bool:
    """Whether to solve on the whole matrix. A pool pays soonest in many dimensions."""
    n, m = costs.shape
    most = _MOST_DENSE_PAIRS * (3 if costs.source.cheap else 1)
    return interpreting() or min(n, m) == 1 or n * m <= most


def optimise(costs: Submatrix, a: np.ndarray, b: np.ndarray, effort: Effort) -> Solution:
    """Move the positive whole masses `a` onto `b` at least cost."""
    n, m = costs.shape
    if n == 1:
        return from_one_point(costs.dense()[0], b)
    if m > 1 and is_dense(costs):
        return optimise_dense(costs.dense(), a, b, effort.scale)
    if n < m or m == 1:
        return optimise(costs.transposed(), b, a, effort).transposed()

    g, texture = (np.zeros(m), Texture.DISTINCT) if effort.scale else estimate(costs, a, b)
    pool = Candidates(costs, a, b, effort.candidates, texture is Texture.CROWDED)
    return optimise_on(pool, a, b, g, texture, effort)


def estimate(costs: Submatrix, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, Texture]:
    """Column potentials to start from, for no fewer rows than columns."""
    if len(a) < _LEAST_TO_SAMPLE:
        return np.zeros(len(b)), Texture.DISTINCT
    return estimate_potentials(costs, a, b, _rough_potentials)


def optimise_on(
    pool: Candidates, a: np.ndarray, b: np.ndarray, g: np.ndarray, texture: Texture, effort: Effort
) -> Solution:
    """Fill an empty pool under the potentials `g`, and extend it until its optimum is proved."""
    # In few dimensions pairs nearly tie along rays. Where costs are cheap, a precise start pays.
    costs, cheap = pool.costs, pool.costs.source.cheap
    hasty = effort.rough and not cheap
    bounds = _Bounds(pool, a, b, shown=not effort.rough)
    bounds.sweep(pool, g)
    if effort.scale:
        simplex = Simplex(a, b, pool.pairs.minima(g), g, effort.scale)
    else:
        simplex = _head_start(pool.pairs, a, b, g, texture, patient=cheap)

    stranded = total = int(a.sum())
    patience = 0 if hasty else _JUMPS_BEFORE_A_SWEEP
    while True:
        pool.settle(simplex)
        f, g = simplex.f, simplex.g
        left_a, left_b = simplex.stranded()
        before, stranded = stranded, int(left_a.sum())
        stranded *= stranded > (crumbs(a) if effort.scale else 0)
        if hasty and stranded < total / 100:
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
        elif stranded and patience:  # a sweep under these potentials would soon be stale
            patience -= 1
        else:
            bounds.sweep(pool, g)
        if stranded:
            pool.add(sources, targets, lengths)
            pool.add_cheapest(np.flatnonzero(left_a), np.flatnonzero(left_b), g, 16)
            simplex.set_slack(_SLACK_JUMP * simplex.slack)


def _head_start(
    pool: Pairs, a: np.ndarray, b: np.ndarray, g: np.ndarray, texture: Texture, patient: bool
) -> Simplex:
    """A simplex that starts near the optimum, by the heuristic that suits the masses."""
    spread = pool.spread(g)
    passes = _PATIENT_PASSES if patient else _AUCTION_PASSES
    if is_assignment(a, b) and (sale := auction(pool, g, spread, passes)):
        places, g = sale
        simplex = Simplex(a, b, pool.minima(g), g, 4 * spread)
        simplex.start_from(pool.columns[places], pool.costs[places])
        return simplex
    if texture is not Texture.TIED:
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

    def __init__(self, pool: Candidates, a: np.ndarray, b: np.ndarray, shown: bool) -> None:
        costs, self._error = pool.costs, sum(np.max(errors) for errors in pool.errors)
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
            self.lower = max(self.lower, dual - self._error)
            self._show("Solving")

    def _show(self, stage: str) -> None:
        if self._progress:
            upper = self.upper + self._error
            self._progress.description = f"{stage}: {self.lower:.5g} ≤ QWD ≤ {upper:.5g}"
            self._progress.advance(0)
