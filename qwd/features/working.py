"""The small working image from which the built-in descriptions are made."""

from functools import cache

import numpy as np

SIDE = 32
# Grey, red against blue, and magenta against green; a grey pixel keeps its level.
COLOUR_AXES = (np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[9], [6], [18]])).astype(
    np.float32
)


def working_images(images: np.ndarray) -> np.ndarray:
    """Uint8 (N, H, W, 3) images, averaged by area to 32 x 32, as float32 (3, 32, 32, N).

    The images lie along the last axis, so that NumPy's inner loops are long.
    """
    count, height, width, _ = images.shape
    if (height, width) != (SIDE, SIDE):
        rows = areas(SIDE, height) @ images.reshape(count, height, -1).astype(np.float32)
        images = areas(SIDE, width) @ rows.reshape(count, SIDE, width, 3)
    planes = np.ascontiguousarray(images.transpose(3, 1, 2, 0), np.float32)
    return (COLOUR_AXES @ planes.reshape(3, -1)).reshape(planes.shape)


def cells(maps: np.ndarray, side: int) -> np.ndarray:
    """The means of (H, W, N) maps on a grid, as (side², N)."""
    height, width, count = maps.shape
    rows = areas(side, height) @ maps.reshape(height, -1)
    return (areas(side, width) @ rows.reshape(side, width, count)).reshape(-1, count)


def mean(maps: np.ndarray) -> np.ndarray:
    """The means of (H, W, N) maps, as (1, N)."""
    return cells(maps, 1)


@cache
def areas(parts: int, length: int) -> np.ndarray:
    """The (parts, length) matrix that averages a line of pixels in equal parts."""
    ends = np.linspace(0, length, parts + 1)[:, None]
    covered = np.clip(ends - np.arange(length), 0, 1)
    return (np.diff(covered, axis=0) * parts / length).astype(np.float32)
