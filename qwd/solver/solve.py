"""The solver's entry points, and its choice of route."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..runtime.terminal import Progress
from . import safeguard, tuning
from .certify import certified
from .costs.choice import for_solving, point_costs, within_range
from .costs.euclidean import euclidean_costs
from .costs.stored import StoredCosts
from .costs.submatrix import Submatrix
from .direct.line import on_a_line, with_one_point
from .direct.references import solve_reference
from .direct.shortest_paths import shortest_paths
from .groups import Side, sides
from .masses import is_assignment, real_array
from .pooled.column_generation import column_generation
from .pooled.effort import Effort, Stalled
from .resources import Resources
from .result import Transport
from .solution import Solution

_LARGEST_COST = 1e300
_BYTES_A_SORTED_POINT = 200
_DEFAULTS = Resources()


def _optimise(costs: Submatrix, a: np.ndarray, b: np.ndarray, effort: Effort) -> Solution:
    """Move the positive whole masses `a` onto `b`. Points on a line never come here."""
    n, m = costs.shape
    if min(n, m) == 1:
        return with_one_point(costs.dense(), a, b)
    is_small = n + m <= tuning.MOST_SMALL_NODES[is_assignment(a, b)]
    is_small &= not effort.scale and costs.estimated() is costs  # sketches spare the whole matrix
    if is_small and (solution := shortest_paths(costs.dense(), a, b)):
        return solution
    return column_generation(costs, a, b, effort)


def _solve(costs: Submatrix, x: Side, y: Side, method: str, resources: Resources) -> Solution:
    a, b = x.groups.masses, y.groups.masses
    if method != "auto":
        return solve_reference(method, costs, a, b, resources)
    scale, budget = math.inf, safeguard.budget_for(costs, resources)
    try:
        solution = _optimise(costs, a, b, Effort(budget))
        while not solution.is_precise() and solution.size < scale / 2:  # again, on a finer grid
            solution = _optimise(costs, a, b, Effort(budget, scale := solution.size))
        return solution
    except Stalled:
        found = safeguard.by_dense_simplex(costs, a, b)
    if found and found.is_proved():
        return found
    return _optimise(costs, a, b, Effort(scale=found.size if found else None))


def transport_points(
    x: np.ndarray,
    y: np.ndarray,
    weights_x: ArrayLike | None = None,
    weights_y: ArrayLike | None = None,
    *,
    unit: float = 1.0,
    power: int = 1,
    image_shape: tuple[int, int] | None = None,
    method: str = "auto",
    resources: Resources = _DEFAULTS,
) -> Transport:
    """Solve for the costs (unit · ‖x[i] - y[j]‖) ** power.

    The caller vouches that the sets are finite, C-ordered, of shapes (n, d) and (m, d), and either
    both uint8 or both floats. If rows are (H, W, 3) images, `image_shape` speeds the solve.
    """
    (n, depth), m = x.shape, len(y)
    if depth == 1 and method == "auto":
        if not resources.fits(size := _BYTES_A_SORTED_POINT * (n + m)):
            resources.require(size, f"Sorting {n + m:,} points")
        of_x, of_y = sides(weights_x, weights_y, n, m, drop_weightless=False)
        x, y, unit = within_range(x, y, unit, power)
        line = on_a_line(x[:, 0], y[:, 0], (of_x, of_y), unit, power)
        return certified(line, None, of_x, of_y, method, power)

    # References get the problem as it is, and a small one has nothing to gain from merging.
    is_large = method == "auto" and n + m > tuning.MOST_SMALL_NODES[False] and min(n, m) > 1
    of_x, of_y = sides(weights_x, weights_y, n, m, points=(x, y) if is_large else None)
    with (
        point_costs(x, y, unit, power, resources) as (source, backend),
        Progress("Computing costs") as progress,
    ):
        whole = Submatrix.whole(source, progress)
        costs = whole.take(of_x.groups.leaders, of_y.groups.leaders)
        if method == "auto":
            costs = for_solving(costs, backend, image_shape, resources)
        solution = _solve(costs, of_x, of_y, method, resources)
        return certified(solution, whole, of_x, of_y, method, power)


def transport_from_costs(
    costs: ArrayLike,
    weights_x: ArrayLike | None = None,
    weights_y: ArrayLike | None = None,
    *,
    method: str = "auto",
) -> Transport:
    """Solve the transport problem for a matrix of costs, exactly and with a proof.

        W = min Σᵢⱼ γᵢⱼ costs[i, j]   over γ ≥ 0 with row sums weights_x and column sums weights_y

    Args:
        costs: a finite (n, m) matrix. To forbid a pair, give it a large cost.
        weights_x: one weight a row, normalised to sum to 1. Uniform by default.
        weights_y: the same for the columns.
        method: "auto" for the built-in solver; "pot" or "cvxpy" for a slower reference.

    >>> result = transport_from_costs([[1, 5], [2, 3]], weights_y=[3, 1])
    >>> result.distance, result.plan.toarray().tolist()
    (1.75, [[0.5, 0.0], [0.25, 0.25]])
    """
    check_method(method)
    matrix = real_array(costs, "costs")
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(f"costs must have shape (n, m) with n, m >= 1, not {matrix.shape}.")
    if not -_LARGEST_COST <= (least := matrix.min()) <= matrix.max() <= _LARGEST_COST:
        i, j = np.argwhere(~(np.abs(matrix) <= _LARGEST_COST))[0]
        raise InputError(
            f"costs[{i}, {j}] is {matrix[i, j]}. Costs must be finite and within ±{_LARGEST_COST}; "
            "to forbid a pair, give it a large cost."
        )
    x, y = sides(weights_x, weights_y, *matrix.shape)
    _DEFAULTS.spare_for_solving(*matrix.shape)
    with Progress("Solving") as progress:
        whole = Submatrix.whole(StoredCosts(matrix, nonnegative=least >= 0), progress)
        solution = _solve(whole.take(x.groups.leaders, y.groups.leaders), x, y, method, _DEFAULTS)
        return certified(solution, whole, x, y, method)


def least_cost(costs: np.ndarray, a: np.ndarray, b: np.ndarray) -> float:
    """The distance for a small C-ordered matrix and positive whole masses of equal totals.

    It skips the checks of `transport_from_costs`, which take as long as a solve of 50 x 50: a
    score of 10,000 images takes 1.1 s, not 1.5 s.
    """
    solution = shortest_paths(costs, a, b)
    if solution and solution.is_proved():
        return solution.distance()
    return transport_from_costs(costs, a, b).distance


def distances_between(x: np.ndarray, y: np.ndarray, unit: float = 1.0) -> Submatrix:
    """The costs of `transport_points` on this processor. Only the parts taken are computed."""
    return Submatrix.whole(euclidean_costs(*within_range(x, y, unit, 1), root=True))


def pairwise_distances(x: np.ndarray, y: np.ndarray, unit: float = 1.0) -> np.ndarray:
    """The whole (n, m) matrix of the costs of `transport_points`."""
    with Progress("Computing costs") as progress:
        return replace(distances_between(x, y, unit), progress=progress).dense()


def nearest(
    x: np.ndarray, y: np.ndarray, count: int, unit: float = 1.0, resources: Resources = _DEFAULTS
) -> tuple[np.ndarray, np.ndarray]:
    """For each x[i], the indices and distances of the `count` nearest in y, the nearest first."""
    with (
        point_costs(x, y, unit, 1, resources) as (source, _),
        Progress("Finding neighbours") as progress,
    ):
        indices, distances = Submatrix.whole(source, progress).table(np.zeros(len(y)), count)
    order = np.lexsort((indices, distances))
    return np.take_along_axis(indices, order, 1), np.take_along_axis(distances, order, 1)


def check_method(method: str) -> None:
    if method not in ("auto", "pot", "cvxpy"):
        raise InputError(f'method must be "auto", "pot" or "cvxpy", not {method!r}.')


def check_power(power: int) -> None:
    if power not in (1, 2):
        raise InputError(f"power must be 1 or 2, not {power!r}.")
