"""Column potentials from a fraction of the pairs, good enough to rank them all.

Nearest neighbours are poor candidates, because a few flat images are near everything. Reduced
costs under these potentials are good ones. They decide how soon a solve ends, never its result.
"""

from __future__ import annotations  # or numpy.random would load with this module

from collections.abc import Callable
from enum import Enum, auto

import numpy as np

from .candidates import Pairs
from .masses import whole_masses
from .smoothing import COARSE, COLD, smooth
from .submatrix import Submatrix

RoughSolver = Callable[[Submatrix, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]

_LANDMARKS = 16
_PROBES = 32
_THIN_CANDIDATES = 32
_THINNINGS = (256, 64, 16, 4)


class Texture(Enum):
    """How the costs of a line's best partners lie."""

    DISTINCT = auto()
    CROWDED = auto()  # much closer together than the sampling error
    TIED = auto()  # equal, which makes a problem easy as long as no smoothing parts them


def estimate_potentials(
    costs: Submatrix, a: np.ndarray, b: np.ndarray, solve: RoughSolver
) -> tuple[np.ndarray, Texture]:
    """Extend the potentials that `solve` finds for a sample."""
    n, m = costs.shape
    generator = np.random.default_rng(0)
    if cheap := costs.source.cheap:
        # One point of every few neighbours stands for a set far better than a random sample.
        orders = _neighbourly(costs, generator), _neighbourly(costs.transposed(), generator)
    else:
        orders = generator.permutation(n), generator.permutation(m)
    # A thinner sample is cheaper, but risks a second sweep.
    share = 4 if n <= 8000 or cheap else 6
    rows, sample_a = _sample(a, n // share, orders[0])
    columns, sample_b = _sample(b, max(m // share, min(n // share, 256)), orders[1])
    f, g = solve(costs.take(rows, columns), *whole_masses(sample_a, sample_b))
    if len(columns) < m:
        # The mean of a few least terms is a far steadier guide than the c-transform's one.
        count = 3 + 2 * len(rows) // len(columns)
        nearest, lengths = costs.take(rows).transposed().scan(f, count)
        g = (lengths - f[nearest]).mean(axis=1)
    texture = _texture(costs, g, generator) if m > 16 * _THIN_CANDIDATES else Texture.DISTINCT
    if texture is Texture.CROWDED and not cheap:  # it would blur a sample of neighbours
        g = _anneal(costs, a, b, g, generator)
    return g, texture


def _anneal(
    costs: Submatrix, a: np.ndarray, b: np.ndarray, g: np.ndarray, generator: np.random.Generator
) -> np.ndarray:
    """Refine `g` against all the masses, on ever less thin pools."""
    pool, spread = None, 0.0
    for parts in _THINNINGS:
        if costs.shape[1] // parts > 1.5 * _THIN_CANDIDATES:
            thinner, pool = pool, _thin_pool(costs, g, parts, generator)
            before, spread = spread, pool.spread(g)
            if thinner and spread < before / 10:
                # Each row now sees one cluster, and no mass could leave it.
                return smooth(thinner, a, b, g, COLD)
            g = smooth(pool, a, b, g, COARSE)
    return g


def _sample(masses: np.ndarray, count: int, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """At most `count` points, at equal steps of mass along `order`, and their weights."""
    if count >= len(masses):
        return np.arange(len(masses)), masses.astype(float)
    ends = np.cumsum(masses[order], dtype=float)
    picks = order[ends.searchsorted((np.arange(count) + 0.5) * (ends[-1] / count))]
    chosen, times = np.unique(picks, return_counts=True)
    return chosen, times.astype(float)


def _neighbourly(costs: Submatrix, generator: np.random.Generator) -> np.ndarray:
    """The rows as the leaves of a k-d tree, in which each part is halved across its widest axis.

    A row's coordinates are its costs to a few columns, but for what its potential makes up for.
    """
    count, m = costs.shape
    landmarks = np.sort(generator.choice(m, min(m, _LANDMARKS), replace=False))
    order, points = np.arange(count), costs.take(columns=landmarks).dense()
    points = points - points.mean(axis=1, keepdims=True)
    for level in range(count.bit_length() - 1):
        part = (np.arange(count) << level) // count
        starts, placed = part.searchsorted(np.arange(1 << level)), points[order]
        widths = np.maximum.reduceat(placed, starts) - np.minimum.reduceat(placed, starts)
        along = placed[np.arange(count), widths.argmax(axis=1)[part]]
        order = order[np.lexsort((along, part))]
    return order


def _texture(costs: Submatrix, g: np.ndarray, generator: np.random.Generator) -> Texture:
    """Probe a few rows and columns.

    A collapsed set is crowded, and so are points in few dimensions. Under the potentials of a
    random sample, each row's candidates would then all miss.
    """
    n, m = costs.shape
    rows = np.sort(generator.choice(n, _PROBES, replace=False))
    probed = costs.take(rows).dense()
    ranks = [0, _THIN_CANDIDATES, 16 * _THIN_CANDIDATES, m // 2]
    ranked = np.partition(probed - g, ranks, axis=1)[:, ranks]
    near, far, middle = np.median(ranked[:, 1:] - ranked[:, :1], axis=0)
    if near == 0 and len(np.unique(probed)) < 4 * _PROBES:
        return Texture.TIED
    if far > 5 * near or middle > 40 * near:
        return Texture.CROWDED
    # Rows can be crowded too: then a column's costs come in a few tight bunches.
    columns = np.sort(generator.choice(m, _PROBES, replace=False))
    steps = np.diff(np.sort(costs.transposed().take(columns).dense(), axis=1), axis=1)
    bunched = np.median(steps.mean(axis=1) / (np.median(steps, axis=1) + 1e-300)) > 30
    return Texture.CROWDED if bunched else Texture.DISTINCT


def _thin_pool(
    costs: Submatrix, g: np.ndarray, parts: int, generator: np.random.Generator
) -> Pairs:
    """Each row's best among a random share of the columns, twice over so that the shares link."""
    n, m = costs.shape
    columns = np.empty((n, 2, _THIN_CANDIDATES), np.int32)
    lengths = np.empty(columns.shape)
    for half in range(2):
        shares = (np.array_split(generator.permutation(size), parts) for size in (n, m))
        for some_rows, some_columns in zip(*shares, strict=True):
            some_rows.sort()
            some_columns.sort()
            part = costs.take(some_rows, some_columns)
            chosen, lengths[some_rows, half] = part.scan(g[some_columns], _THIN_CANDIDATES)
            columns[some_rows, half] = some_columns[chosen]
    return Pairs.from_table(columns, lengths.reshape(n, -1))
