"""Points on a line, where sorting gives the plan. Most pairs tie, which would slow the simplex."""

import numpy as np

from .masses import north_west_corner


def monotone_plan(
    x: np.ndarray, y: np.ndarray, a: np.ndarray, b: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The rows, columns and masses of the plan that keeps the order, and column potentials."""
    order_x, order_y = np.argsort(x), np.argsort(y)
    rows, columns, masses = north_west_corner(a[order_x], b[order_y])
    places = np.concatenate([x, y], dtype=float)
    order = np.argsort(places)
    # The potential rises with slope 1 in the direction in which mass flows.
    flow = np.cumsum(np.concatenate([a, -b])[order])[:-1]
    potential = np.zeros(len(places))
    potential[order[1:]] = np.cumsum(np.sign(flow) * np.diff(places[order]))
    return order_x[rows], order_y[columns], masses, potential[len(x) :]
