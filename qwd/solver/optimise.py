"""The exact solve: estimate potentials, pool the promising pairs, solve, and prove the rest."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .auction import auction
from .candidates import Candidates, Pairs
from .jit import interpreting
from .masses import north_west_corner, whole_masses
from .simplex import Simplex
from .smoothing import smooth
from .submatrix import Submatrix

LEAST_CANDIDATES = 64
_MOST_DENSE_PAIRS = 160 * 160
_LEAST_TO_SAMPLE = 400
_LEAST_FOR_AUCTION = 1500
_SLACK_JUMP = 32


class Solution(NamedTuple):
    """A plan in whole masses with its pairs' costs, and potentials feasible for all pairs."""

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


def optimise(costs: Submatrix, a: np.ndarray, b: np.ndarray, effort: Effort) -> Solution:
    """Move the positive whole masses `a` onto `b` at least cost."""
    n, m = costs.shape
    if n * m <= _MOST_DENSE_PAIRS or interpreting():
        return _optimise_dense(costs.dense(), a, b, effort.scale)
    if n < m:
        return optimise(costs.transposed(), b, a, effort).transposed()

    from_zero = effort.scale or n < _LEAST_TO_SAMPLE
    g = np.zeros(m) if from_zero else _estimate_potentials(costs, a, b)
    pool = Candidates(costs, a, b, effort.candidates)
    bounds = _Bounds(costs, a, b, shown=not effort.rough)
    bounds.sweep(pool, g)
    if effort.scale:
        simplex = Simplex(a, b, pool.pairs.minima(g), g, effort.scale)
    else:
        simplex = _head_start(pool.pairs, a, b, g)

    stranded = total = int(a.sum())
    while True:
        simplex.optimise(pool.pairs)
        f, g = simplex.potentials()
        left_a, left_b = simplex.stranded()
        before, stranded = stranded, int(left_a.sum())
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
        bounds.upper = min(bounds.upper, simplex.cost() + (masses / total * lengths).sum())
        if pool.worth_rescanning(rows, columns):
            pool.rescan(rows, columns)
        else:
            bounds.sweep(pool, g)
        if stranded:
            pool.add(sources, targets, lengths)
            pool.add_cheapest(np.flatnonzero(left_a), np.flatnonzero(left_b), g, 16)
            simplex.set_slack(_SLACK_JUMP * simplex.slack)


def _optimise_dense(
    costs: np.ndarray, a: np.ndarray, b: np.ndarray, scale: float | None
) -> Solution:
    """A small problem needs no pool: the simplex method prices all its pairs."""
    n, m = costs.shape
    pairs = Pairs.from_table(np.arange(n * m, dtype=np.int32) % m, costs)
    f = costs.min(axis=1)
    simplex = Simplex(a, b, f, np.zeros(m), scale or 2 * float(costs.max() - f.min()) or 1.0)
    simplex.optimise(pairs)
    while simplex.stranded()[0].any():
        simplex.set_slack(_SLACK_JUMP * simplex.slack)
        simplex.optimise(pairs)
    f, g = simplex.potentials()
    return Solution(*simplex.plan(), np.minimum(f, (costs - g).min(axis=1)), g)


def _head_start(pool: Pairs, a: np.ndarray, b: np.ndarray, g: np.ndarray) -> Simplex:
    """A simplex that starts near the optimum, by the heuristic that suits the masses."""
    spread = _spread(pool, g)
    is_assignment = len(a) == len(b) and a.min() == a.max() and b.min() == b.max()
    if is_assignment and len(a) >= _LEAST_FOR_AUCTION and (sale := auction(pool, g, spread)):
        places, g = sale
        simplex = Simplex(a, b, pool.minima(g), g, 4 * spread)
        simplex.start_from(pool.columns[places], pool.costs[places])
        return simplex
    g = smooth(pool, a, b, g, spread)
    # Little slack keeps the tree shallow while most of the mass finds its place.
    return Simplex(a, b, pool.minima(g), g, spread / 25)


def _spread(pool: Pairs, g: np.ndarray) -> float:
    """By how much a row's typical candidate is dearer than its best."""
    size = int(np.diff(pool.starts).min())
    places = pool.starts[: -1 : max(1, len(pool.starts) // 64), None] + np.arange(size)
    reduced = pool.costs[places] - g[pool.columns[places]]
    # Among ties that is nothing, and the size of the costs has to serve instead.
    typical = np.median(reduced - reduced.min(axis=1, keepdims=True))
    return float(max(typical, 1e-3 * np.median(np.abs(pool.costs[places]))) or 1.0)


def _estimate_potentials(costs: Submatrix, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Column potentials from the problem on a sample of each set."""
    n, m = costs.shape
    generator = np.random.default_rng(0)
    rows, sample_a = _sample(a, n // 4, generator)
    columns, sample_b = _sample(b, max(m // 4, min(n // 4, 256)), generator)
    masses = whole_masses(sample_a, sample_b)
    sample = optimise(costs.take(rows, columns), *masses, Effort(rough=True))
    if len(columns) == m:
        return sample.g
    # The mean of a few least terms is a far steadier guide than the c-transform's one.
    count = 4 + 2 * len(rows) // len(columns)
    nearest, lengths = costs.take(rows).transposed().scan(sample.f, count)
    return (lengths - sample.f[nearest]).mean(axis=1)


def _sample(
    masses: np.ndarray, count: int, generator: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """At most `count` points, drawn in proportion to mass, and their weights."""
    if count >= len(masses):
        return np.arange(len(masses)), masses.astype(float)
    order = generator.permutation(len(masses))
    ends = np.cumsum(masses[order], dtype=float)
    picks = order[ends.searchsorted((np.arange(count) + 0.5) * (ends[-1] / count))]
    chosen, times = np.unique(picks, return_counts=True)
    return chosen, times.astype(float)


class _Bounds:
    """The best bounds so far on the optimum, for the progress bar."""

    def __init__(self, costs: Submatrix, a: np.ndarray, b: np.ndarray, shown: bool) -> None:
        self._progress = costs.progress if shown and costs.progress.visible else None
        self._a, self._b, self.lower, self.upper = a, b, 0.0, math.inf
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
