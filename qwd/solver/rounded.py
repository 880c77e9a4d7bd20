"""The exact solve for float sets, at the speed of the 8-bit product.

Rounding moves x[i] by at most e[i] and y[j] by at most e[j], so by the triangle inequality it
moves their cost by at most e[i] + e[j]. The sweeps see only rounded costs. A pair gets its true
cost once that much could make it matter, which it does for a few pairs of each row.
"""

from contextlib import suppress

import numpy as np

from ..errors import InputError
from .backends import point_costs
from .candidates import Candidates
from .estimate import Texture
from .euclidean import FloatBlasCosts
from .jit import interpreting
from .levels import Grid, true_costs
from .optimise import LEAST_CANDIDATES, Effort, estimate, optimise_on
from .resources import Resources, fit_to_memory
from .simplex import Simplex
from .solution import Solution
from .submatrix import Submatrix

_WORK_A_POINT = 900_000  # in multiplications
_LEAST_RESOLUTION, _AMPLE_RESOLUTION = 0.95, 2.2
_MOST_SWEEPS = 3
_MARGIN = 1.1  # on the errors, so that small moves of the potentials bring no new pairs


class _TooCoarse(Exception):
    """The levels cannot tell the good pairs from the rest."""


def optimise_rounded(
    costs: Submatrix, a: np.ndarray, b: np.ndarray, resources: Resources
) -> Solution | None:
    """`optimise`, or None where rounding would not pay."""
    (n, m), source = costs.shape, costs.source
    if not isinstance(source, FloatBlasCosts) or not _may_pay(n, m, source.depth):
        return None
    if n < m:
        solution = optimise_rounded(costs.transposed(), b, a, resources)
        return solution and solution.transposed()
    grid = Grid(source, costs.rows, costs.columns)
    resolution = grid.resolution()
    pools = 1 if resolution > _AMPLE_RESOLUTION else 2  # coarser levels need more candidates
    if resolution < _LEAST_RESOLUTION or not resources.allows_rounding(n, m, source.depth, pools):
        return None
    x, y = grid.round_sets()
    # Where the levels do not fit after all, in memory or on a device, the floats still may.
    with (
        suppress(_TooCoarse, InputError),
        point_costs(x.levels, y.levels, grid.step * source.unit, resources) as levels,
    ):
        rounded, count = fit_to_memory(Submatrix.whole(levels, costs.progress), resources)
        count = max(count, pools * LEAST_CANDIDATES)
        g, texture = estimate(rounded, a, b)
        if texture is Texture.DISTINCT:
            pool = _Pool(rounded, a, b, count, costs, (x.errors, y.errors))
            return optimise_on(pool, a, b, g, texture, Effort(count))
    return None


def _may_pay(n: int, m: int, depth: int) -> bool:
    """Whether the float product takes longer than a pool's own work on each row and column."""
    if interpreting() or min(n, m, depth) < 256:
        return False
    return n * m * (depth + 600) > _WORK_A_POINT * (n + m)


class _Pool(Candidates):
    """Candidates at their rounded costs, but for those that have come in doubt."""

    def __init__(
        self,
        rounded: Submatrix,
        a: np.ndarray,
        b: np.ndarray,
        count: int,
        true: Submatrix,
        errors: tuple[np.ndarray, np.ndarray],
    ) -> None:
        super().__init__(rounded, a, b, count, crowded=False)
        self._true, self.errors = true, errors
        self._keys, self._known = np.full(1, np.iinfo(np.int64).max), np.zeros(1)

    def sweep(self, g: np.ndarray) -> None:
        if self.sweeps == _MOST_SWEEPS:
            raise _TooCoarse
        super().sweep(g)

    def settle(self, simplex: Simplex) -> None:
        """Optimise, until the plan and all that might undercut it have their true costs."""
        simplex.optimise(self.pairs)
        if simplex.stranded()[0].any():
            return  # the potentials have far to go
        while self._sharpen(simplex.f, simplex.g) | simplex.reprice(self._true_costs):
            simplex.optimise(self.pairs)

    def _sharpen(self, f: np.ndarray, g: np.ndarray) -> bool:
        """Give the doubtful pairs their true costs. Returns whether one undercuts f + g."""
        starts, columns, costs = self.pairs
        reach = (g + _MARGIN * self.errors[1]).take(columns)
        reach += np.repeat(f + _MARGIN * self.errors[0], np.diff(starts))
        places = np.flatnonzero(costs <= reach)
        rows, columns = starts.searchsorted(places, "right") - 1, columns[places]
        before, true = costs[places], self._true_costs(rows, columns)
        costs[places] = true
        return bool(((true != before) & (true < f[rows] + g[columns])).any())

    def _true_costs(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Each is computed once. `_keys` lists the pairs of `_known` in order."""
        true, width = self._true, self.costs.shape[1]
        keys = rows * width + columns
        new = np.sort(keys[self._keys[self._keys.searchsorted(keys)] != keys])
        assert isinstance(true.source, FloatBlasCosts)
        found = true_costs(true.source, true.rows[new // width], true.columns[new % width])
        places = self._keys.searchsorted(new)
        self._keys = np.insert(self._keys, places, new)
        self._known = np.insert(self._known, places, found)
        return self._known[self._keys.searchsorted(keys)]
