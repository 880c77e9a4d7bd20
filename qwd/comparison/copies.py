"""Finding exact and near copies, and testing whether too many of them straddle the two sets.

Families of copies are found in the pooled sets without their labels. Duplicates that occur
naturally fall on either side at random, so only an excess of mixed families is evidence.
"""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..images import PointSet
from ..solver import Resources, nearest
from ..solver.euclidean import euclidean_costs
from ..terminal import Progress
from .batches import as_images, read

LEVEL = 0.005
_RELABELLINGS = 1000  # the true labelling included
_THUMBNAIL_SIDE = 8
_SKETCH_LENGTH = 32  # for vectors
_NEIGHBOURS = 16  # searched for each member, times the ratio of the sets' sizes
_MOST_NEIGHBOURS = 1 << 21  # in all
_LEAST_GAP, _MOST_GAP = 2.0, 16.0  # from the farthest copy to the nearest stranger


@dataclass(frozen=True, eq=False)
class Copies:
    """The members of y that have a copy in x.

    Attributes:
        p_value: the share of relabellings of the members that put as many copies across the sets.
        distinct: how many members of x and of y remain once exact repeats are removed.
        rows, columns, distances: y[columns[k]] is a copy of x[rows[k]]; the closest come first.
    """

    p_value: float
    distinct: tuple[int, int]
    rows: np.ndarray = field(repr=False)
    columns: np.ndarray = field(repr=False)
    distances: np.ndarray = field(repr=False)

    @property
    def exact(self) -> int:
        return int(np.count_nonzero(self.distances == 0))

    @property
    def near(self) -> int:
        return len(self.distances) - self.exact

    @property
    def excessive(self) -> bool:
        """Whether independent samples would not share so many."""
        return self.p_value <= LEVEL


def find_copies(x: PointSet, y: PointSet, seed: int, resources: Resources) -> Copies:
    n, m = len(x), len(y)
    first_equal, sketches = _survey(x, y, seed)
    leaders, leader_of, repeats = np.unique(first_equal, return_inverse=True, return_counts=True)
    count = min(_NEIGHBOURS * round(max(n / m, m / n)), _MOST_NEIGHBOURS // (n + m))
    left, right, gaps = _twins(sketches[leaders], max(count, _NEIGHBOURS), resources)

    family = _components(len(leaders), left, right)
    weights = np.zeros(len(leaders))
    np.maximum.at(weights, family[left], np.log2(gaps))
    weights[family[repeats > 1]] = math.log2(_MOST_GAP)
    p_value = _test_mixing(family[leader_of], weights, n, seed)

    # A leader in x stands for itself; one in y, for its closest twin in x.
    original = np.where(leaders < n, leaders, -1)
    across = (leaders[left] >= n) & (leaders[right] < n)
    twins, closest = np.unique(left[across], return_index=True)
    original[twins] = leaders[right[across][closest]]
    rows = original[leader_of[n:]]
    columns = np.flatnonzero(rows >= 0)
    distances = euclidean_costs(x.points, y.points, 1 / x.divisor).pairs(rows[columns], columns)
    order = np.argsort(distances, kind="stable")
    distinct = len(np.unique(leader_of[:n])), len(np.unique(leader_of[n:]))
    return Copies(p_value, distinct, rows[columns][order], columns[order], distances[order])


def _survey(x: PointSet, y: PointSet, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """For each of the pooled members, the first that equals it, and a short sketch."""
    dtype = np.result_type(x.points, y.points)
    seen: dict[bytes, int] = {}
    first_equal: list[int] = []
    sketches = []
    with Progress("Looking for copies", len(x) + len(y)) as progress:
        for found in (x, y):
            for rows in read(found, np.arange(len(found))):
                for row in np.add(rows, 0, dtype=dtype):  # the sum turns -0.0 into 0.0
                    digest = hashlib.sha256(row.data).digest()
                    first_equal.append(seen.setdefault(digest, len(first_equal)))
                if x.image_shape and y.image_shape:
                    sketches.append(_thumbnails(as_images(found, rows)))
                else:
                    sketches.append(_projections(rows, seed))
                progress.advance(len(rows))
    return np.array(first_equal), np.concatenate(sketches)


def _thumbnails(images: np.ndarray) -> np.ndarray:
    """Box averages, which noise, blur and compression hardly change."""
    _, height, width, _ = images.shape
    down, across = _averager(height), np.kron(_averager(width), np.eye(3, dtype=np.float32))
    parts = np.array_split(images.reshape(-1, height, 3 * width), -(-images.size >> 18))
    small = np.concatenate([down @ part.astype(np.float32) for part in parts])
    return (
        np.rint(small.reshape(-1, 3 * width) @ across.T).astype(np.uint8).reshape(len(images), -1)
    )


def _averager(length: int) -> np.ndarray:
    side = min(length, _THUMBNAIL_SIDE)
    boxes = np.arange(length) * side // length == np.arange(side)[:, None]
    return (boxes / boxes.sum(axis=1, keepdims=True)).astype(np.float32)


def _projections(rows: np.ndarray, seed: int) -> np.ndarray:
    """Sums of randomly signed coordinates, which keep distances roughly as they are."""
    depth = rows.shape[1]
    if depth <= _SKETCH_LENGTH:
        return rows.astype(float)
    signs = np.random.default_rng([seed, 4]).choice([-1.0, 1.0], depth)
    return np.add.reduceat(rows * signs, np.arange(_SKETCH_LENGTH) * depth // _SKETCH_LENGTH, 1)


def _twins(sketches: np.ndarray, count: int, resources: Resources) -> tuple[np.ndarray, ...]:
    """Pairs that are far closer to each other than either is to the rest, and by what factor.

    Each pair appears in both orders; a member's closest twin comes first.
    """
    total = len(sketches)
    if total < 3:
        return np.zeros(0, int), np.zeros(0, int), np.zeros(0)
    neighbours, lengths = nearest(sketches, sketches, min(count + 1, total), resources=resources)
    # Among equal sketches a member need not be its own nearest.
    others = neighbours != np.arange(total)[:, None]
    others[others.all(axis=1), -1] = False
    neighbours, lengths = (table[others].reshape(total, -1) for table in (neighbours, lengths))
    inner = np.maximum(lengths[:, :-1], lengths[:, 1:] / _MOST_GAP)
    jumps = np.divide(lengths[:, 1:], inner, out=np.ones_like(inner), where=inner > 0)
    gaps = np.maximum.accumulate(jumps[:, ::-1], axis=1)[:, ::-1]  # the widest beyond each
    left, place = np.nonzero(gaps >= _LEAST_GAP)
    right = neighbours[left, place].astype(np.int64)
    mutual = np.isin(left * total + right, right * total + left)
    return left[mutual], right[mutual], gaps[left, place][mutual]


def _components(count: int, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    if not len(left):
        return np.arange(count)
    from scipy.sparse import coo_array, csgraph

    graph = coo_array((np.ones(len(left), bool), (left, right)), shape=(count, count))
    return csgraph.connected_components(graph, directed=False)[1]


def _test_mixing(family: np.ndarray, weights: np.ndarray, n: int, seed: int) -> float:
    """The p-value of the total weight of the families that have members in both sets."""
    sizes = np.bincount(family, minlength=len(weights))
    several = sizes > 1
    in_x = np.bincount(family[:n], minlength=len(weights))[several]
    sizes, weights = sizes[several], weights[several]

    def mixed(in_x: np.ndarray) -> np.ndarray:
        return ((in_x > 0) & (in_x < sizes)) @ weights

    if not (observed := mixed(in_x)):
        return 1.0
    draws = _relabelled(np.append(sizes, len(family) - sizes.sum()), n, seed)
    as_many = sum(np.count_nonzero(mixed(part[:, :-1]) >= observed * (1 - 1e-9)) for part in draws)
    return float((1 + as_many) / _RELABELLINGS)


def _relabelled(sizes: np.ndarray, n: int, seed: int) -> Iterator[np.ndarray]:
    """How many members of each family land in x when all members are relabelled at random."""
    generator = np.random.default_rng([seed, 5])
    method: Any = "count" if len(sizes) > sizes.sum() / 20 else "marginals"
    for part in np.array_split(np.arange(_RELABELLINGS - 1), 40):
        yield generator.multivariate_hypergeometric(sizes, n, len(part), method=method)
