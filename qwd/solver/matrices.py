"""Two kinds of cost matrix on which searches are slow, and a short cut for each."""

import numpy as np

from .masses import north_west_corner
from .solution import Solution
from .submatrix import Submatrix

_LEAST_PAIRS = 5000  # below it, a search is over before a short cut is found
_PROBES = 12
_WALL = 1000  # so many times above all lower costs, a cost forbids its pair


def in_order(costs: Submatrix, a: np.ndarray, b: np.ndarray) -> Solution | None:
    """The plan that keeps an order, if it looks optimal, as for convex costs on a line.

    Its gap shows whether it is. Such a plan is one long chain, the worst case of any search.
    """
    n, m = costs.shape
    if costs.source.unit or n * m < _LEAST_PAIRS or min(n, m) < _PROBES:
        return None
    probed = costs.take(*(np.arange(_PROBES) * size // _PROBES for size in (n, m))).dense()
    if not _is_monge(probed[np.ix_(*_orders(probed))]):
        return None
    of_x, of_y = _orders(matrix := costs.dense())
    rows, columns, masses = north_west_corner(a[of_x], b[of_y])
    rows, columns, g = of_x[rows], of_y[columns], np.empty(m)
    lengths = matrix[rows, columns]
    # f along the chain, on which each pair's potentials add up to its cost.
    along = np.append(0, np.cumsum(matrix[rows[1:], columns[:-1]] - lengths[:-1]))
    g[columns] = lengths - along
    return Solution(rows, columns, masses, lengths, costs.transform(g), g)


def _orders(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Columns by which of the two outermost rows they prefer, and then rows likewise."""
    leaning = matrix[:, 0] - matrix[:, -1]
    columns = np.argsort(matrix[leaning.argmin()] - matrix[leaning.argmax()], kind="stable")
    return np.argsort(matrix[:, columns[0]] - matrix[:, columns[-1]], kind="stable"), columns


def _is_monge(matrix: np.ndarray) -> bool:
    """Whether swapping the partners of neighbours never gains."""
    return bool(np.diff(np.diff(matrix, axis=0), axis=1).max() <= 1e-14 * np.abs(matrix).max())


def lower_walls(matrix: np.ndarray) -> np.ndarray | None:
    """The matrix with its forbidding costs brought near the others, if it has many.

    Their size would mislead every estimate. An optimum that uses none is that of `matrix` too.
    """
    if matrix.size < _LEAST_PAIRS:
        return None
    sample = np.sort(matrix.ravel()[:: matrix.size // 2000 | 1])
    heights = sample[_PROBES : -len(sample) // 10] - sample[0]
    below = heights[:-1][(heights[:-1] > 0) & (heights[1:] / _WALL > heights[:-1])]
    return np.minimum(matrix, sample[0] + 4 * below[-1]) if len(below) else None
