"""Column potentials from a fraction of the pairs, good enough to rank them all.

Nearest neighbours are poor candidates, because a few flat images are near everything. Reduced
costs under these potentials are good ones. They decide how soon a solve ends, never its result.
"""

from collections.abc import Callable

import numpy as np

from .. import tuning
from ..costs.selection import Pairs
from ..costs.submatrix import Submatrix
from ..masses import whole_masses
from .candidates import spread_of
from .warm_start import sinkhorn

RoughSolver = Callable[[Submatrix, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def estimate_potentials(
    costs: Submatrix, a: np.ndarray, b: np.ndarray, solve: RoughSolver
) -> tuple[np.ndarray, bool]:
    """Extend the potentials that `solve` finds for a sample. Also tell whether costs are crowded.

    There are no fewer rows than columns.
    """
    n, m = costs.shape
    if n < tuning.LEAST_TO_SAMPLE:
        return np.zeros(m), False
    generator, size = np.random.default_rng(0), n // tuning.SAMPLE_THINNING
    rows, sample_a = _sample(a, size, generator)
    columns, sample_b = _sample(b, max(m // tuning.SAMPLE_THINNING, min(size, 256)), generator)
    f, g = solve(costs.take(rows, columns), *whole_masses(sample_a, sample_b))
    if len(columns) < m:
        # The mean of a few least terms is a far steadier guide than the c-transform's one.
        count = 3 + 2 * len(rows) // len(columns)
        nearest, lengths = costs.take(rows).transposed().table(f, count)
        g = (lengths - f[nearest]).mean(axis=1)
    crowded = m > 16 * tuning.THIN_CANDIDATES and _is_crowded(costs, g, generator)
    return _anneal(costs, a, b, g, generator) if crowded else g, crowded


def _sample(
    masses: np.ndarray, count: int, generator: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """At most `count` points, drawn in proportion to their masses, and their weights."""
    if count >= len(masses):
        return np.arange(len(masses)), masses.astype(float)
    order = generator.permutation(len(masses))
    ends = np.cumsum(masses[order], dtype=float)
    picks = order[ends.searchsorted((np.arange(count) + 0.5) * (ends[-1] / count))]
    chosen, times = np.unique(picks, return_counts=True)
    return chosen, times.astype(float)


def _is_crowded(costs: Submatrix, g: np.ndarray, generator: np.random.Generator) -> bool:
    """Whether a line's best costs lie much closer together than the sampling error.

    That is so for a collapsed set, and for points in few dimensions. Under the potentials of a
    random sample, each row's candidates would then all miss.
    """
    n, m = costs.shape
    few, (of_far, of_middle, of_bunches) = tuning.THIN_CANDIDATES, tuning.CROWDING
    rows, columns = (np.sort(generator.choice(size, few, replace=False)) for size in (n, m))
    ranks = [0, few, 16 * few, m // 2]
    ranked = np.sort(costs.take(rows).dense() - g)[:, ranks]
    near, far, middle = np.median(ranked[:, 1:] - ranked[:, :1], axis=0)
    if near == 0 or far > of_far * near or middle > of_middle * near:
        return bool(near)  # ties make a problem easy, as long as no smoothing parts them
    # Rows can be crowded too: then a column's costs come in a few tight bunches.
    steps = np.diff(np.sort(costs.transposed().take(columns).dense()))
    return bool(np.median(steps.mean(axis=1) / (np.median(steps, axis=1) + 1e-300)) > of_bunches)


def _anneal(
    costs: Submatrix, a: np.ndarray, b: np.ndarray, g: np.ndarray, generator: np.random.Generator
) -> np.ndarray:
    """Refine `g` against all the masses, on ever less thin pools.

    A collapsed set of 20,000 then takes one core 9 s, not 31 s.
    """
    pool, spread = None, 0.0
    for parts in tuning.THINNINGS:
        if costs.shape[1] // parts > 1.5 * tuning.THIN_CANDIDATES:
            thinner, pool = pool, _thin_pool(costs, g, parts, generator)
            before, spread = spread, spread_of(pool, g)
            if thinner and spread < before / 10:
                # Each row now sees one cluster, and no mass could leave it.
                return _smoothed(thinner, a, b, g, tuning.ON_THE_LAST_THIN_POOL)
            g = _smoothed(pool, a, b, g, tuning.ON_THIN_POOLS)
    return g


def _smoothed(
    pool: Pairs, a: np.ndarray, b: np.ndarray, g: np.ndarray, stages: tuple[tuning.Stage, ...]
) -> np.ndarray:
    spread = spread_of(pool, g)
    for stage in stages:
        g = sinkhorn(pool, a, b, g, spread, stage)[0]
    return g


def _thin_pool(
    costs: Submatrix, g: np.ndarray, parts: int, generator: np.random.Generator
) -> Pairs:
    """Each row's best among a random share of the columns, twice over so that the shares link."""
    (n, m), count = costs.shape, tuning.THIN_CANDIDATES
    columns, lengths = np.empty((n, 2, count), np.int32), np.empty((n, 2, count))
    for half in range(2):
        shares = (np.array_split(generator.permutation(size), parts) for size in (n, m))
        for some_rows, some_columns in zip(*shares, strict=True):
            some_rows.sort()
            some_columns.sort()
            part = costs.take(some_rows, some_columns)
            chosen, lengths[some_rows, half] = part.table(g[some_columns], count)
            columns[some_rows, half] = some_columns[chosen]
    return Pairs.from_sizes(np.full(n, 2 * count), columns.ravel(), lengths.ravel())
