"""Comparing and ranking in one call."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import InputError
from ..images import ImageSet, load_points
from ..runtime.terminal import Stages
from ..solver import Resources
from .pairing import Pairing
from .ranking import Ranking
from .reference import Features, Reference, checked_seed
from .result import Comparison
from .samples import Sample
from .statistics.permutation import scores


def compare(
    x: Any, y: Any, *, train: Any = None, features: Features = None, **options: Any
) -> Comparison:
    """Score the candidate `y` against the reference `x`, and say whether and how they differ.

    Two independent samples of one source get a verdict other than "indistinguishable" at most 5%
    of the time.

    Args:
        x: the real set, held out from training if possible. Anything that `distance` takes.
        y: the candidate set.
        train: the generator's training set, in which copies are sought too.
        features: "dinov2", a timm model's name, or a function from uint8 (N, H, W, 3) to (N, d).
        **options: those of `Reference`, such as `seed`, `size` and `rank_by`.

    >>> from qwd import house_numbers
    >>> real, other = house_numbers(200, size=16), house_numbers(200, size=16, seed=1)
    >>> compare(real, other).verdict, compare(real, other // 2).verdict
    ('indistinguishable', 'different')
    """
    return Reference(x, train=train, features=features, **options).compare(y)


def rank(
    reference: Any,
    candidates: Iterable[Any] | Mapping[str, Any],
    *,
    train: Any = None,
    rank_by: str | None = None,
    **options: Any,
) -> Ranking:
    """Compare several candidates with one reference, and order them from best to worst.

    Each gets the result that `compare` would give it alone.

    Args:
        reference: the real set.
        candidates: a list of sets, or a dict from names to sets.
        train: the generators' training set, in which copies are sought too.
        rank_by: the view that gives the score, if not the default.
        **options: those of `Reference`, such as `features`, `seed` and `size`.

    >>> from qwd import house_numbers
    >>> real, other = house_numbers(100, size=16), house_numbers(100, size=16, seed=1)
    >>> ranking = rank(real, {"dark": other // 4, "stolen": real, "fresh": other})
    >>> [(result.labels[1], result.verdict) for result in ranking]
    [('fresh', 'indistinguishable'), ('dark', 'different'), ('stolen', 'copied')]
    """
    one_set = isinstance(candidates, str | os.PathLike | ImageSet) or hasattr(candidates, "shape")
    if one_set or not isinstance(candidates, Iterable):
        raise InputError("candidates must be a list or a dict of sets. For one set, use compare.")
    judge = Reference(reference, train=train, rank_by=rank_by, **options)
    # All are read first, so that a mistyped last name costs no long wait.
    if isinstance(candidates, Mapping):
        named = ((str(name), source) for name, source in candidates.items())
        sets = [replace(judge.read(source, name), label=name) for name, source in named]
    else:
        sets = [judge.read(source, f"candidate {n}") for n, source in enumerate(candidates, 1)]
    if not sets:
        raise InputError("candidates is empty. Give at least one set.")
    results = []
    for number, found in enumerate(sets, 1):
        with Stages(f"Candidate {number} of {len(sets)}: " if len(sets) > 1 else ""):
            results.append(judge.judge(found))
    return Ranking.of(results)


def debiased_distance(
    x: Any, y: Any, *, seed: int = 0, memory: int | str | None = None, **reading: Any
) -> float:
    """The statistic of `compare`'s pixels view: about 0 for equal distributions.

        mean W(batch of x, batch of y) - mean W(two batches of one set)

    Unlike the raw distance, it does not reward blur. Each set needs two members, and a batch is a
    tenth of the smaller one. The options are those of `distance`.

    >>> debiased_distance([[0, 0], [0, 0]], [[3, 4], [3, 4]])
    5.0
    """
    resources, seed = Resources.checked("cpu", memory, None), checked_seed(seed)
    x, y = load_points(x, y, **reading, memory=resources.room_for_pixels())
    if len(smaller := min(x, y, key=len)) < 2:
        raise InputError(f"{smaller.label} has one member. A debiased distance needs at least 2.")
    pairing = Pairing(Sample(x, seed, True, None), Sample(y, seed, False, None), seed, resources)
    of_x, of_y = pairing.deal_for_tests()
    in_x = np.arange(len(of_x) + len(of_y)) < len(of_x)
    return float(scores(pairing.distances("pixels", of_x, of_y).matrix, in_x, ~in_x))
