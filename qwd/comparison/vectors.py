"""Views in which a member of a set is one point: whole images, or their features."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import InputError
from ..images import PointSet, load_points
from ..solver import transport_points
from .batches import checked_seed, deal, distance_matrix, scores

_LARGEST_BATCH = 500


def pixel_distances(sets: Sequence[PointSet], tables: Sequence[np.ndarray]) -> np.ndarray:
    clouds = [
        found.points[np.sort(batch[:_LARGEST_BATCH])]
        for found, table in zip(sets, tables, strict=True)
        for batch in table
    ]
    unit = 1 / sets[0].divisor
    return distance_matrix(clouds, lambda a, b: transport_points(a, b, unit=unit).distance)


def debiased_distance(x: Any, y: Any, *, seed: int = 0, **reading: Any) -> float:
    """The score of `compare`'s pixels view alone: about 0 for equal laws, larger is worse."""
    sets = load_points(x, y, **reading)
    if min(map(len, sets)) < 2:
        raise InputError("A debiased distance needs at least 2 members in each set.")
    tables = deal([len(found) for found in sets], checked_seed(seed))
    distances = pixel_distances(sets, tables)
    return float(scores(distances, np.arange(len(distances)) >= len(tables[0])))
