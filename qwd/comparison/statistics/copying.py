"""Whether a candidate holds more copies of a set than an independent sample would.

Families of copies are found in both sets by one rule, which knows no labels. Duplicates that occur
naturally fall on either side at random, so only an excess of mixed families is evidence.
"""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ...copies import Copies, Gallery, pooled_families, search
from ...images import ImageSet
from ...solver import Resources

LEVEL = 0.005
MOST_SHARE = 0.1  # of a candidate that may be copies, however the sets came to share them
_RELABELLINGS = 1000  # the true labelling included


@dataclass(frozen=True, eq=False, repr=False)
class TestedCopies(Copies):
    """The copies in a candidate, and whether they are too many.

    Attributes:
        p_value: the share of relabellings of the members that put as many families of copies
            across the sets; or 1 if the copies are too few for that share to be small.
        distances: between the members of each pair, or NaN if their shapes differ.
    """

    p_value: float
    distances: np.ndarray

    @property
    def source(self) -> ImageSet:
        """The set that `rows` index: the reference, or the training set."""
        return self.sets[0]

    @property
    def excessive(self) -> bool:
        """Whether they make the verdict "copied"."""
        return self.p_value <= LEVEL or self.share >= MOST_SHARE


def judge_copies(x: Gallery, y: Gallery, seed: int, resources: Resources) -> TestedCopies:
    found, p_value = search(x, y, resources=resources), 1.0
    # Finding the families takes as long as the search, so it is skipped where each copy may well
    # be a natural pair that fell on both sides.
    apart = 2 * len(x) * len(y) / (len(x) + len(y)) ** 2
    if apart**found.count < 4 * LEVEL:
        p_value = mixing_p_value(pooled_families(x, y, found, resources=resources), len(x), seed)
    pairs = zip(found.rows, found.columns, strict=True)
    distances = np.array([_distance(x.members, i, y.members, j) for i, j in pairs])
    values = {field.name: getattr(found, field.name) for field in fields(found)}
    return TestedCopies(**values, p_value=p_value, distances=distances)


def mixing_p_value(family: np.ndarray, n: int, seed: int) -> float:
    """Of the number of families with members both among the first `n` and among the rest."""
    sizes = np.bincount(family)
    in_y = np.bincount(family[n:], minlength=len(sizes))[sizes > 1]
    sizes = sizes[sizes > 1]

    def mixed(in_y: np.ndarray) -> np.ndarray:
        return ((in_y > 0) & (in_y < sizes)).sum(axis=-1)

    urn = np.append(sizes, len(family) - sizes.sum())
    method: Any = "count" if len(urn) > len(family) / 20 else "marginals"
    draw, as_many = np.random.default_rng([seed, 5]).multivariate_hypergeometric, 1
    for part in np.array_split(np.arange(_RELABELLINGS - 1), 40):
        relabelled = draw(urn, len(family) - n, len(part), method=method)[:, :-1]
        as_many += int(np.count_nonzero(mixed(relabelled) >= mixed(in_y)))
    return as_many / _RELABELLINGS


def _distance(x: ImageSet, row: int, y: ImageSet, column: int) -> float:
    if x.points.shape[1] != y.points.shape[1]:
        return np.nan
    original, copy = x.points[row].astype(float), y.points[column].astype(float)
    return float(np.linalg.norm(original / x.divisor - copy / y.divisor))
