"""A nearly optimal matching between equal sets, as a head start for the simplex method."""

import math

import numpy as np

from .candidates import Pairs
from .jit import kernel

_PHASES = 7


def auction(
    pool: Pairs, g: np.ndarray, spread: float, passes: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """Bertsekas's ε-scaling auction, from column potentials `g` that are off by about `spread`.

    Returns the place in `pool` of each row's partner, and new potentials. Near-duplicates start
    price wars, so each phase may make only so many `passes` over the pool; distinct images need
    fewer than ten. The last phase to finish, if any, is the answer.
    """
    n, epsilon = len(g), spread / 8
    outcome = None
    for _ in range(_PHASES):
        trial, held = g.copy(), np.empty(n, np.int64)
        if not _bid(*pool, trial, held, epsilon, spread, passes * len(pool.costs)):
            break
        g = trial + (g - trial).mean()
        outcome = held, g
        epsilon /= 6
    return outcome


@kernel
def _bid(
    starts: np.ndarray,
    columns: np.ndarray,
    costs: np.ndarray,
    g: np.ndarray,
    held: np.ndarray,
    epsilon: float,
    largest_step: float,
    budget: int,
) -> bool:
    """Rows outbid one another for columns until each holds one, or the budget is spent."""
    owner = np.full(len(g), -1, np.int32)
    for newcomer in range(len(g)):
        i = newcomer
        while i >= 0:
            best, second, choice = math.inf, math.inf, np.uint64(0)
            for place in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
                value = costs[place] - g[np.uint32(columns[place])]
                second = min(second, max(best, value))
                choice = np.uint64(place) if value < best else choice
                best = min(best, value)
            budget -= starts[i + 1] - starts[i]
            if budget < 0:
                return False
            j, held[i] = columns[choice], choice
            if owner[j] >= 0:  # needless bids would carry potentials far from the sweep's floors
                g[j] -= min(second - best, largest_step) + epsilon
            owner[j], i = i, owner[j]
    return True
