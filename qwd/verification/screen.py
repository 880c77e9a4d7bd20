"""A matrix product that clears nearly all pairs, with a bound on its rounding.

Let p be the coordinates of x along some orthonormal axes, and r the length of what they leave.
Then x·y <= p(x)·p(y) + r(x) r(y), so (f + g)² <= ‖x - y‖² follows from

    p(x)·p(y) + r(x) r(y) + f g + (f² - ‖x‖²) / 2 + (g² - ‖y‖²) / 2 <= 0.

That is the product of a short *sketch* of x and one of y. For squared costs, f + g <= ‖x - y‖²
follows likewise, with f in place of f², g in place of g², and no term f g.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np

from ..runtime.blocks import blocks
from ..runtime.terminal import Progress
from .axes import Projection, low_frequencies, spanned_by
from .costs import Matrix, Points

Pairs = tuple[np.ndarray, np.ndarray]  # rows and columns

_BLOCK_VALUES = 1 << 18
_TILE_SIDE = 2048
_LEAST_ROOM = 1 << 26  # bytes for the sketches of the columns
_SAMPLE_VALUES = 1 << 23
_MOST_AXES = 4096
_PAIR_WORK = 200  # one true cost takes as long as this many entries of a full float32 product
_SKETCH_WORK = 200  # and so does the sketch of a whole member


def doubtful(
    costs: Matrix | Points, f: np.ndarray, g: np.ndarray, progress: Progress
) -> Iterator[Pairs]:
    """The pairs for which f[i] + g[j] <= c[i, j] is left to be checked one by one."""
    if isinstance(costs, Matrix):
        for part, block in blocks(costs.costs):
            rows, columns = np.nonzero(~(f[part, None] + g < block))
            progress.advance(block.size)
            yield rows + part.start, columns
        return
    whole = _Sketcher.whole(costs, f, g)
    precise = replace(whole, dtype=np.float64)
    # Members that are nearly equal have nearly equal potentials, and so come to share a tile.
    everyone = np.argsort(f), np.argsort(g)
    quickest = _quickest(whole, *everyone)
    for rows, columns, left in quickest.tiles(*everyone, max(costs.room, _LEAST_ROOM)):
        progress.advance(left.size)
        one_by_one, as_a_block = _work(left)
        if one_by_one <= as_a_block:
            yield _listed(rows, columns, left)
            continue
        # Ties and clusters leave blocks in doubt. In float64 they clear, as f and g were lowered.
        for i, j, still in precise.tiles(rows[left.any(1)], columns[left.any(0)], _LEAST_ROOM // 2):
            yield _listed(i, j, still & ~(f[i, None] + g[j] <= 0))


@dataclass(frozen=True)
class _Sketcher:
    """Sketches of (member - centre) * scale, with `potentials` in the same unit."""

    costs: Points
    centre: np.ndarray
    scale: float
    potentials: tuple[np.ndarray, np.ndarray]
    count: int  # of the axes
    project: Projection | None = None  # or else the axes are the sets' own
    dtype: type = np.float32

    @classmethod
    def whole(cls, costs: Points, f: np.ndarray, g: np.ndarray) -> "_Sketcher":
        """Centring and scaling change no inequality, and keep the terms of the product small."""
        sample = _sample(costs, 32)
        centre = sample.mean(axis=0)
        scale = 2.0 ** -np.clip(math.frexp(np.abs(sample - centre).max())[1], -1000, 1000)
        middle, unit = np.median(f) / 2 - np.median(g) / 2, scale * costs.divisor
        f, g = (h * unit * unit if costs.power == 2 else h * unit for h in (f - middle, g + middle))
        return cls(costs, centre, scale, (f, g), costs.depth)

    def sketch(self, side: int, index: np.ndarray) -> np.ndarray:
        sketches: np.ndarray = np.empty((len(index), self.count + 4), self.dtype)
        # Twice the most that a sum of this many products loses, with the rounding of its operands.
        rounding = (self.count + 16) * float(np.finfo(self.dtype).eps)
        for part, members in blocks((self.costs.x, self.costs.y)[side], index, _BLOCK_VALUES):
            x = members.astype(float)
            x -= self.centre
            x *= self.scale
            out, f, square = sketches[part], self.potentials[side][index[part]], np.vecdot(x, x)
            if self.project:
                x = self.project(x)  # 1e-7 is far more than float64 loses here
                out[:, 3] = np.sqrt(square * (1 + 1e-7) - np.vecdot(x, x))
            else:
                out[:, 3] = 0
            own, crossed = (f * f, f) if self.costs.power == 1 else (f, 0)
            size = np.abs(own) + square
            term = (own - square) / 2 + rounding * size + 1e-30  # 1e-30 covers underflow
            term[~(size < 1e30)] = np.nan  # a sum could overflow, so clear nothing
            out[:, side], out[:, 1 - side], out[:, 2], out[:, 4:] = term, 1, crossed, x
        return sketches

    def tiles(
        self, rows: np.ndarray, columns: np.ndarray, room: int
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """The rows and columns of each tile, and which of its pairs are not cleared."""
        size = (self.count + 4) * np.dtype(self.dtype).itemsize
        for held in _pieces(columns, room // size):
            right = [(j, self.sketch(1, j)) for j in map(np.sort, _pieces(held, _TILE_SIDE))]
            for i in map(np.sort, _pieces(rows, min(_TILE_SIDE, room // 2 // size))):
                left = self.sketch(0, i)
                yield from ((i, j, ~(left @ sketches.T <= 0)) for j, sketches in right)
            del right


def _work(left: np.ndarray) -> tuple[float, float]:
    """Of checking the pairs that a tile leaves: one by one, and as a block in float64."""
    rows, columns = (int(left.any(axis).sum()) for axis in (1, 0))
    as_block = 2 * rows * columns + _SKETCH_WORK * (rows + columns)
    return _PAIR_WORK * int(np.count_nonzero(left)), as_block


def _quickest(whole: _Sketcher, rows: np.ndarray, columns: np.ndarray) -> _Sketcher:
    """The number of axes that leaves the least work, judged on a sample of the pairs."""
    costs, (n, m) = whole.costs, whole.costs.shape
    most = min(costs.depth // 3, _MOST_AXES)
    if not costs.image_shape:  # beyond this, finding and using the axes would not pay
        most = min(most, n * m // (n + m) // 8, _SAMPLE_VALUES // 4 // costs.depth)
    if most < 32 or min(n, m) < 500:
        return whole
    along: Callable[[int], Projection]
    if costs.image_shape:
        along = partial(low_frequencies, *costs.image_shape)
    else:
        along = spanned_by((_sample(costs, 2 * most) - whole.centre) * whole.scale, most)
    sample = _spread(n, min(n // 8, 700)), _spread(m, min(m // 8, 700))
    best, least, count = whole, float(costs.depth), most
    while count >= 32:
        trial = replace(whole, count=count, project=along(count))
        share = np.mean([left.mean() for *_, left in trial.tiles(*sample, _LEAST_ROOM)])
        if (work := count + _PAIR_WORK * costs.depth * share) >= least:
            break
        best, least, count = trial, work, count * 2 // 3
    if best is whole and min(n, m) > 2 * _TILE_SIDE:
        # Many pairs are left. That is cheap if they come in blocks, which only whole tiles show.
        trial = replace(whole, count=most // 3, project=along(most // 3))
        some = (_pieces(side, _TILE_SIDE) for side in (rows, columns))
        runs = ([side[k] for k in _spread(len(side), 2) + len(side) // 4] for side in some)
        tiles = (tile for i, j in product(*runs) for tile in trial.tiles(i, j, _LEAST_ROOM))
        if np.mean([min(_work(left)) / left.size for *_, left in tiles]) < 0.8:
            return trial
    return best


def _sample(costs: Points, count: int) -> np.ndarray:
    """About `count` members of each set, in float64."""
    count = min(count, _SAMPLE_VALUES // 2 // costs.depth + 1)
    parts = (blocks(points, _spread(len(points), count)) for points in (costs.x, costs.y))
    return np.concatenate([members.astype(float) for part in parts for _, members in part])


def _spread(size: int, count: int) -> np.ndarray:
    return np.unique(np.arange(count) * size // count)


def _pieces(index: np.ndarray, most: int) -> list[np.ndarray]:
    return np.array_split(index, -(-len(index) // max(most, 1)))


def _listed(rows: np.ndarray, columns: np.ndarray, chosen: np.ndarray) -> Pairs:
    i, j = np.divmod(np.flatnonzero(chosen), len(columns))
    return rows[i], columns[j]
