"""The check that training makes at intervals."""

from dataclasses import asdict

import qwd

from ..critic_check import Pair
from .method import Method
from .sets import Pixels

_GRID = 64


def check(method: Method, held_out: Pixels) -> tuple[dict[str, float], Pixels]:
    """Measure generated against held-out images. Also return some to look at.

    The noise is the same at every check, so a change in a curve or a grid is the model's.
    """
    generated = method.sample(max(len(held_out), _GRID))
    pair = Pair(held_out, generated[: len(held_out)])
    scores = {
        "exact": pair.transport.distance,
        "debiased": qwd.debiased_distance(pair.x, pair.y),
        "zero_critic_bound": pair.zero_critic_bound,
    }
    if method.critic is not None:
        scores |= asdict(pair.bounds(method.critic))
    return scores, generated[:_GRID]
