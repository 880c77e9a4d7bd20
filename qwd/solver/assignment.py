"""Equal sets of modest size, by shortest augmenting paths on the whole cost matrix."""

import math

import numpy as np

from .jit import helper, kernel

MOST_POINTS = 900
_INDEX_BITS = 11  # a path's length and an index share one integer, so that a search vectorises
_INDEX = (1 << _INDEX_BITS) - 1
_SHIFT = _INDEX_BITS + 1
_COST_BITS = 48  # lengths are at most a few costs
_SETTLED = (1 << 63) - 1


def assign(costs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's column in a matching that is optimal for floored costs, and potentials f, g."""
    n = len(costs)
    scale = 2.0 ** min(_COST_BITS - math.frexp(max(costs.max(), -costs.min()))[1], 1020)
    state = np.zeros((8, n), np.int64)
    _augment(costs.ravel(), scale, np.empty(n * n, np.int64), *state)
    return state[0], state[1] / scale, state[2] / scale


@helper
def _relax(
    line: np.ndarray,
    offset: int,
    g: np.ndarray,
    labels: np.ndarray,
    settled: np.ndarray,
    keys: np.ndarray,
    row: int,
) -> int:
    """Reach out from one row; return the length and key of the nearest unsettled column."""
    nearest = _SETTLED
    for j in range(len(line)):
        label = min(labels[j], ((offset + line[j] - g[j]) << _SHIFT | row) | settled[j])
        labels[j] = label
        nearest = min(nearest, label >> _SHIFT << _SHIFT | keys[j])
    return nearest


@kernel
def _augment(
    costs: np.ndarray,
    scale: float,
    whole: np.ndarray,
    partner: np.ndarray,
    f: np.ndarray,
    g: np.ndarray,
    labels: np.ndarray,
    settled: np.ndarray,
    keys: np.ndarray,
    owner: np.ndarray,
    reached: np.ndarray,
) -> None:
    """Match one row after another by Dijkstra's search. All arrays after `whole` start at zero."""
    n = len(f)
    for i in range(n):
        source, line = costs[i * n : (i + 1) * n], whole[i * n : (i + 1) * n]
        for j in range(n):
            line[j] = math.floor(source[j] * scale)
            g[j] += line[j]
    for j in range(n):
        # Flat images are near to all others. Starting from mean costs takes away their pull.
        g[j], owner[j], keys[j] = g[j] // n, -1, j

    for newcomer in range(n):
        line, least = whole[newcomer * n : (newcomer + 1) * n], _SETTLED
        for j in range(n):
            labels[j], settled[j], least = _SETTLED, 0, min(least, line[j] - g[j])
        f[newcomer], row, length, count = least, newcomer, 0, 0
        while row >= 0:
            line = whole[row * n : (row + 1) * n]
            nearest = _relax(line, length - f[row], g, labels, settled, keys, row)
            column, length = nearest & _INDEX, nearest >> _SHIFT
            reached[count] = labels[column] >> _SHIFT << _SHIFT | column
            # A settled column's key is not needed again in this search: it keeps the way back.
            keys[column] = labels[column] & _INDEX
            labels[column] = settled[column] = _SETTLED
            row, count = owner[column], count + 1

        f[newcomer] += length
        for k in range(count - 1):
            j, gain = reached[k] & _INDEX, length - (reached[k] >> _SHIFT)
            g[j] -= gain
            f[owner[j]] += gain
        while row != newcomer:
            row = keys[column]
            owner[column], partner[row], column = row, column, partner[row]
        for k in range(count):
            j = reached[k] & _INDEX
            keys[j] = 1 << _INDEX_BITS | j  # among equals, a free column ends the search first
