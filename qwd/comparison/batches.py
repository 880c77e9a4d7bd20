"""Dealing sets into random batches of one size: the units that are compared and permuted."""

import operator
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import TypeVar

import numpy as np

from ..errors import InputError

Cloud = TypeVar("Cloud")

BATCHES = 10  # in the smallest set
_MOST_BATCHES = 16  # in any set


def checked_seed(seed: int) -> int:
    try:
        if operator.index(seed) >= 0:
            return int(seed)
    except TypeError:
        pass
    raise InputError(f"seed must be a whole number, 0 or more, not {seed!r}.")


def deal(counts: Sequence[int], seed: int) -> list[np.ndarray]:
    """For each set, a (batches, size) table of its members in random order.

    The first set is the reference. All others share one stream of random numbers, so candidates
    of one length are split alike.

    >>> [table.shape for table in deal([1000, 5000], seed=0)]
    [(10, 100), (16, 100)]
    """
    size = max(1, min(counts) // BATCHES)
    tables = []
    for place, count in enumerate(counts):
        order = np.random.default_rng([seed, min(place, 1)]).permutation(count)
        tables.append(order[: size * min(count // size, _MOST_BATCHES)].reshape(-1, size))
    return tables


def distance_matrix(clouds: Sequence[Cloud], solve: Callable[[Cloud, Cloud], float]) -> np.ndarray:
    """The distance between every two batches."""
    distances = np.zeros((len(clouds), len(clouds)))
    for i, j in combinations(range(len(clouds)), 2):
        distances[i, j] = distances[j, i] = solve(clouds[i], clouds[j])
    return distances


def scores(distances: np.ndarray, in_y: np.ndarray) -> np.ndarray:
    """Mean distance across the sets minus the mean within them, for each row of labels `in_y`."""
    y = in_y.astype(float)
    x = 1 - y
    n, m = x.sum(-1), y.sum(-1)
    from_x = x @ distances
    within = np.vecdot(from_x, x) / (n * (n - 1)) + np.vecdot(y @ distances, y) / (m * (m - 1))
    return np.vecdot(from_x, y) / (n * m) - within / 2
