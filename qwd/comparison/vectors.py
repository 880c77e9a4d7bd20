"""Views in which a member of a set is one point: whole images, or their features."""

from collections.abc import Callable, Sequence

import numpy as np

from ..errors import InputError
from ..solver import Resources, transport_points
from ..terminal import Progress
from .batches import Batch, Distances, all_pairs

_LARGEST_BATCH = 500
_MOST_VALUES = 1 << 25  # in a batch, of which two are held at a time


def pixel_distances(batches: Sequence[Batch], resources: Resources) -> Distances:
    """Distances between batches of whole images."""
    source, size = batches[0].source, _size(batches[0])
    # Batches are too small to repay a trip to a GPU or a cluster.
    local = Resources("cpu", resources.memory)

    def solve(i: int, j: int) -> float:
        x, y = batches[i].first(size).points(), batches[j].first(size).points()
        return transport_points(x, y, unit=1 / source.divisor, resources=local).distance

    return Distances(all_pairs(len(batches), solve, "pixels"), size)


def pixel_bytes(batch: Batch) -> int:
    """The memory of two batches like this one, of which one is still being gathered."""
    return 3 * _size(batch) * batch.source.points[0].nbytes


def _size(batch: Batch) -> int:
    return min(len(batch), _LARGEST_BATCH, max(1, _MOST_VALUES // batch.source.points.shape[1]))


def extract(batches: Sequence[Batch], extractor: Callable[..., np.ndarray]) -> list[np.ndarray]:
    """The features of each batch."""
    clouds = []
    with Progress("Extracting features", len(batches)) as progress:
        for batch in batches:
            parts = [extractor(images) for images in batch.first(_LARGEST_BATCH).images()]
            _check_widths(parts)
            clouds.append(np.concatenate(parts))
            progress.advance()
    return clouds


def feature_distances(clouds: Sequence[np.ndarray]) -> Distances:
    """Distances between batches of feature vectors."""
    _check_widths(clouds)

    def solve(i: int, j: int) -> float:
        return transport_points(clouds[i], clouds[j]).distance

    return Distances(all_pairs(len(clouds), solve, "features"), len(clouds[0]))


def _check_widths(clouds: Sequence[np.ndarray]) -> None:
    if len(widths := sorted({cloud.shape[1] for cloud in clouds})) > 1:
        raise InputError(
            f"features gave {widths[0]} values for some images and {widths[-1]} for others. "
            "Return equally many for each."
        )
