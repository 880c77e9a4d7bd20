"""Two kinds of costs on which searches are slow, and a short cut for each."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .masses import north_west_corner
from .solution import Solution
from .submatrix import Submatrix

Line = Callable[[Any], np.ndarray]  # from an index to that row's or column's costs

_LEAST_PAIRS = 5000  # below it, a search is over before a short cut is found
_PROBES = 12
_WALL = 1000  # so many times above all lower costs, a cost forbids its pair


@np.errstate(over="ignore", invalid="ignore")  # a poor order only fails its gap
def in_order(costs: Submatrix, a: np.ndarray, b: np.ndarray) -> Solution | None:
    """The plan that keeps an order, if it looks optimal, as for convex costs along a line.

    Its gap shows whether it is. Such a plan is one long chain, the worst case of any search.
    """
    n, m = costs.shape
    if not costs.source.cheap or n * m < _LEAST_PAIRS or min(n, m) < _PROBES:
        return None
    probed = costs.take(*(np.arange(_PROBES) * size // _PROBES for size in (n, m))).dense()
    # Plain distances tie, and their squares tell the order. Other costs tell it themselves.
    for power in (2, 1) if 0 <= probed.min() <= probed.max() < 1e100 else (1,):
        if _is_monge(probed[np.ix_(*_orders(probed.__getitem__, probed.T.__getitem__, power))]):
            break
    else:
        return None
    of_x, of_y = _orders(partial(_row, costs), partial(_row, costs.transposed()), power)
    rows, columns, masses = north_west_corner(a[of_x], b[of_y])
    rows, columns, g = of_x[rows], of_y[columns], np.empty(m)
    lengths = costs.pairs(rows, columns)
    # f along the chain, on which each pair's potentials add up to its cost.
    along = np.append(0, np.cumsum(costs.pairs(rows[1:], columns[:-1]) - lengths[:-1]))
    g[columns] = lengths - along
    return Solution(rows, columns, masses, lengths, costs.transform(g), g)


def _row(costs: Submatrix, index: int) -> np.ndarray:
    return costs.take(np.array([index])).dense()[0]


def _orders(row: Line, column: Line, power: int) -> tuple[np.ndarray, np.ndarray]:
    """Columns by which of the two outermost rows they prefer, and then rows likewise."""
    leaning = column(0) ** power - column(-1) ** power
    of_y = np.argsort(row(leaning.argmin()) ** power - row(leaning.argmax()) ** power)
    return np.argsort(column(of_y[0]) ** power - column(of_y[-1]) ** power), of_y


def _is_monge(matrix: np.ndarray) -> bool:
    """Whether swapping the partners of neighbours never gains."""
    changes = matrix[1:] - matrix[:-1]
    return bool((changes[:, 1:] - changes[:, :-1]).max() <= 1e-12 * np.abs(matrix).max())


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
