"""The few pairs worth solving on, and bounds that vouch for all the others."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .jit import kernel
from .submatrix import Submatrix

if TYPE_CHECKING:
    from .simplex import Simplex

Triples = tuple[np.ndarray, np.ndarray, np.ndarray]  # rows, columns and costs of some pairs

NONE = np.empty(0, np.int64)
GROWTH = 4.5  # how far the pool may outgrow what one sweep gives
_RUNNERS_UP = 8
_MOST_RESCANS = 4  # each doubles the pairs taken from a row or column
_RESCAN_SHARE = 0.4  # of a sweep's work, beyond which a fresh sweep is the better buy


class Pairs(NamedTuple):
    """Pairs and their costs, grouped by row as in a CSR matrix."""

    starts: np.ndarray
    columns: np.ndarray
    costs: np.ndarray

    @classmethod
    def from_table(cls, columns: np.ndarray, costs: np.ndarray) -> "Pairs":
        return cls(np.arange(0, costs.size + 1, costs.shape[1]), columns.ravel(), costs.ravel())

    def minima(self, g: np.ndarray) -> np.ndarray:
        """Each row's least cost - g."""
        reduced = g.take(self.columns)
        return np.minimum.reduceat(np.subtract(self.costs, reduced, out=reduced), self.starts[:-1])

    def spread(self, g: np.ndarray) -> float:
        """By how much a row's typical candidate is dearer than its second best.

        The very best may be a copy, which says nothing of the others.
        """
        size = int(np.diff(self.starts).min())
        places = self.starts[: -1 : max(1, len(self.starts) // 64), None] + np.arange(size)
        reduced = self.costs[places] - g[self.columns[places]]
        second_best = np.sort(reduced)[:, :2].max(axis=1, keepdims=True)
        typical = np.median(reduced - second_best)
        # Among ties that is nothing, and the size of the costs has to serve instead.
        return float(max(typical, 1e-3 * np.median(np.abs(self.costs[places]))) or 1.0)


class Candidates:
    """A pool of pairs. Any pair outside it costs at least row_floor[i] + column_floor[j].

    So potentials that are feasible on the pool, and lie under the floors, are feasible for all
    pairs. Only the rows and columns that rise above their floor need another look.
    """

    pairs: Pairs
    row_floor: np.ndarray
    column_floor: np.ndarray
    # A true cost may lie errors[0][i] + errors[1][j] below that of `costs`.
    errors: tuple[np.ndarray | float, ...] = (0.0, 0.0)

    def __init__(
        self, costs: Submatrix, a: np.ndarray, b: np.ndarray, count: int, crowded: bool
    ) -> None:
        self.costs, self.count, self._crowded, self.sweeps = costs, count, crowded, 0
        n, m = costs.shape
        # How many partners of average mass each row, and each column, must have.
        self._needs = (a * (m / a.sum()), b * (n / b.sum()))
        self._room = GROWTH * count * n

    def sweep(self, g: np.ndarray) -> None:
        """Look at every pair, and pool each row's cheapest under the potentials `g`."""
        n = self.costs.shape[0]
        if self.sweeps and len(self.pairs.costs) > self._room - 1.5 * self.count * n:
            self.pairs = _cheapest_part(self.pairs, g, 2 * self.count * n)
        columns, costs = self.costs.scan(g, self.count)
        self.row_floor, self.column_floor = _floors(columns, costs, g), g.copy()
        self.sweeps, self._rescans = self.sweeps + 1, 0
        if self.sweeps == 1:
            self.pairs = Pairs.from_table(columns, costs)
        else:
            self.add(*_listed(np.arange(n), columns, costs))
        if self.sweeps > 1 or self._crowded:
            self._add_runners_up(g)
        heavy_rows = np.flatnonzero(2 * self._needs[0] > self.count)
        self.rescan(heavy_rows, self._neglected_columns() if self.sweeps == 1 else NONE)

    def settle(self, simplex: "Simplex") -> None:
        """Bring `simplex` to the optimum over the pool."""
        simplex.optimise(self.pairs)

    def _add_runners_up(self, g: np.ndarray) -> None:
        """A row's best may all lie in one cluster. The best of a thin sample reach the next."""
        generator = np.random.default_rng(self.sweeps)
        for size in (len(g) // share for share in (16, 64, 256, 1024)):
            if size >= _RUNNERS_UP:
                sample = np.sort(generator.choice(len(g), size, replace=False))
                self.add_cheapest(np.arange(self.costs.shape[0]), sample, g, _RUNNERS_UP)

    def add_cheapest(
        self, rows: np.ndarray, columns: np.ndarray, g: np.ndarray, count: int
    ) -> None:
        """Pool the `count` cheapest of `columns` for each of `rows`."""
        chosen, costs = self.costs.take(rows, columns).scan(g[columns], count)
        self.add(*_listed(rows, columns[chosen], costs))

    def _neglected_columns(self) -> np.ndarray:
        """Columns that too few rows have chosen for their mass to be met."""
        chosen = np.bincount(self.pairs.columns, minlength=self.costs.shape[1])
        return np.flatnonzero(chosen < np.minimum(2 * self._needs[1] + 4, self.costs.shape[0]))

    def unproved(self, f: np.ndarray, g: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least work of rows and columns that covers every pair the floors leave in doubt."""
        room, excess = self.row_floor - self.errors[0] - f, self._excess(g)
        if room.min() >= excess.max():
            return NONE, NONE
        n, m = self.costs.shape
        levels = np.append(-np.inf, np.sort(excess))
        work = m * np.searchsorted(np.sort(room), levels) + n * np.arange(m, -1, -1)
        level = levels[work.argmin()]
        return np.flatnonzero(room < level), np.flatnonzero(excess > level)

    def feasible(self, f: np.ndarray, g: np.ndarray) -> np.ndarray:
        """`f`, lowered as far as the pool and the floors require for all pairs to be feasible."""
        outside = self.row_floor - self.errors[0] - self._excess(g).max()
        return np.minimum(np.minimum(f, self.pairs.minima(g)), outside)

    def _excess(self, g: np.ndarray) -> np.ndarray:
        return g + self.errors[1] - self.column_floor

    def worth_rescanning(self, rows: np.ndarray, columns: np.ndarray) -> bool:
        """Whether these lines are few enough, in work and in memory, to spare a fresh sweep."""
        n, m = self.costs.shape
        share = (len(rows) / n + len(columns) / m) * 2**self._rescans
        fits = len(self.pairs.costs) + 2 * share * self.count * n <= self._room
        return self._rescans < _MOST_RESCANS and share < _RESCAN_SHARE and fits

    def rescan(self, rows: np.ndarray, columns: np.ndarray) -> None:
        """Pool more pairs of these rows and columns, which raises their floors."""
        if len(rows) + len(columns):
            self._rescans += 1
            found = [(i, j, costs) for j, i, costs in self._deepen(1, columns)]
            found += self._deepen(0, rows)
            self.add(*map(np.concatenate, zip(*found, strict=True)))

    def _deepen(self, axis: int, lines: np.ndarray) -> Iterator[Triples]:
        floors = (self.row_floor, self.column_floor)
        costs = self.costs.transposed() if axis and len(lines) else self.costs
        usual = self.count * (len(floors[0]) / len(floors[1]) if axis else 1)
        # A line with an infinite floor is pooled whole, so its pairs rank last.
        offsets = np.where(np.isinf(floors[1 - axis]), -np.inf, floors[1 - axis])
        levels = np.ceil(np.log2(np.maximum(1, 4 * self._needs[axis][lines] / usual)))
        for level in np.unique(levels):
            group = lines[levels == level]
            count = int(usual * 2 ** (level + self._rescans))
            others, values = costs.take(group).scan(offsets, count)
            floors[axis][group] = np.maximum(floors[axis][group], _floors(others, values, offsets))
            yield _listed(group, others, values)

    def add(self, rows: np.ndarray, columns: np.ndarray, costs: np.ndarray) -> None:
        """Pool these pairs, once each."""
        n, m = self.costs.shape
        size = len(self.pairs.costs) + len(costs)
        merged = Pairs(np.zeros(n + 1, np.int64), np.empty(size, np.int32), np.empty(size))
        order = np.argsort(rows, kind="stable")
        extra = (rows.astype(np.int32)[order], columns.astype(np.int32)[order], costs[order])
        size = _merge(*self.pairs, *extra, np.full(m, -1, np.int64), *merged)
        self.pairs = Pairs(merged.starts, merged.columns[:size], merged.costs[:size])


def _floors(columns: np.ndarray, costs: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The least that cost - offset can be among the pairs that a scan passed over."""
    if columns.shape[1] == len(offsets):
        return np.full(len(columns), np.inf)
    reduced = offsets.take(columns)
    return np.subtract(costs, reduced, out=reduced).max(axis=1)


def _listed(lines: np.ndarray, others: np.ndarray, costs: np.ndarray) -> Triples:
    return np.repeat(lines.astype(np.int32), others.shape[1]), others.ravel(), costs.ravel()


def _cheapest_part(pairs: Pairs, g: np.ndarray, size: int) -> Pairs:
    """At most `size` pairs, those of least reduced cost: the pool must not grow for ever."""
    reduced = g.take(pairs.columns)
    np.subtract(pairs.costs, reduced, out=reduced)
    reduced -= np.repeat(np.minimum.reduceat(reduced, pairs.starts[:-1]), np.diff(pairs.starts))
    places = np.flatnonzero(reduced < np.partition(reduced, size)[size])
    del reduced
    return Pairs(places.searchsorted(pairs.starts), pairs.columns[places], pairs.costs[places])


@kernel
def _merge(
    starts: np.ndarray,
    columns: np.ndarray,
    costs: np.ndarray,
    extra_rows: np.ndarray,
    extra_columns: np.ndarray,
    extra_costs: np.ndarray,
    last_row: np.ndarray,
    out_starts: np.ndarray,
    out_columns: np.ndarray,
    out_costs: np.ndarray,
) -> int:
    size = extra = 0
    for i in range(len(starts) - 1):
        for place in range(starts[i], starts[i + 1]):
            out_columns[size], out_costs[size] = columns[place], costs[place]
            last_row[columns[place]] = i
            size += 1
        while extra < len(extra_rows) and extra_rows[extra] == i:
            j = extra_columns[extra]
            if last_row[j] != i:
                out_columns[size], out_costs[size], last_row[j] = j, extra_costs[extra], i
                size += 1
            extra += 1
        out_starts[i + 1] = size
    return size
