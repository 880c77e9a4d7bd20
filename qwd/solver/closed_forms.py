"""Problems whose plan needs no search: points on a line, and a set of one."""

import math

import numpy as np

from .masses import north_west_corner
from .solution import Solution, total


def on_a_line(x: np.ndarray, y: np.ndarray, a: np.ndarray, b: np.ndarray, unit: float) -> Solution:
    """The plan that keeps the order, for the costs unit · |x[i] - y[j]|."""
    n, places = len(x), np.concatenate([x, y], dtype=float)
    order = np.argsort(places)
    places, masses, of_x = places[order], np.concatenate([a, -b])[order], order < n
    sources, targets = np.flatnonzero(of_x), np.flatnonzero(~of_x)
    rows, columns, moved = north_west_corner(masses[sources], -masses[targets])
    rows, columns = sources[rows], targets[columns]
    # The potential rises with slope 1 in the direction in which mass flows.
    potential = np.empty(len(places))
    potential[order] = _running_sum(np.sign(np.cumsum(masses[:-1])) * np.diff(places)) * unit
    costs = np.abs(places[rows] - places[columns]) * unit
    return Solution(order[rows], order[columns] - n, moved, costs, -potential[:n], potential[n:])


def line_distance(x: np.ndarray, y: np.ndarray, a: np.ndarray, b: np.ndarray, unit: float) -> float:
    """The cost of `on_a_line`, which needs neither the points' identities nor potentials."""
    (x, a), (y, b) = _sorted(x, a), _sorted(y, b)
    rows, columns, moved = north_west_corner(a, b)
    costs = np.subtract(x.take(rows), y.take(columns), dtype=float)
    np.abs(costs, out=costs)
    costs *= unit
    costs *= moved / a.sum()
    return total(costs)


def _sorted(places: np.ndarray, masses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if masses.min() == masses.max():
        return np.sort(places), masses
    order = np.argsort(places)
    return places.take(order), masses.take(order)


def _running_sum(steps: np.ndarray) -> np.ndarray:
    """Sums that pass through 0 midway. They are taken in integers, so no rounding piles up."""
    scale = 2.0 ** min(61 - math.frexp(np.abs(np.cumsum(steps)).max())[1], 1020)
    sums = np.cumsum(np.append(0, (steps * scale).astype(np.int64)))
    return (sums - sums[len(sums) // 2]) / scale


def from_one_point(costs: np.ndarray, b: np.ndarray) -> Solution:
    """The only plan for a single row of costs."""
    m = len(b)
    return Solution(np.zeros(m, int), np.arange(m), b, costs, np.zeros(1), costs)
