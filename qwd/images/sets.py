"""What reading a set returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np


class Indices(Sequence[str]):
    """The names "0", "1", ... of an array's rows, made only when they are asked for."""

    __slots__ = ("_count",)

    def __init__(self, count: int) -> None:
        self._count = count

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        picked = range(self._count)[index]
        return list(map(str, picked)) if isinstance(picked, range) else str(picked)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Indices | list | tuple) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"Indices({self._count})"


@dataclass(frozen=True, eq=False, repr=False)
class ImageSet:
    """Images of one size as upright 8-bit sRGB. `numpy.asarray` of it gives `pixels`.

    Attributes:
        pixels: uint8 (N, H, W, 3).
        names: each image's path within its folder or archive, or its index in an array.
        ignored: how many files were not images.
        skipped: the names of unreadable images that `skip_unreadable` passed over.
        resized: whether `size` changed any image.
        label: what messages call the set.
    """

    pixels: np.ndarray
    names: Sequence[str]
    ignored: int = 0
    skipped: Sequence[str] = ()
    resized: bool = False
    label: str = "the set"

    def __len__(self) -> int:
        return len(self.pixels)

    def __getitem__(self, index: Any) -> np.ndarray:
        return self.pixels[index]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.pixels, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        count, height, width, _ = self.pixels.shape
        return f"<ImageSet: {count} images of {width}x{height}>"


@dataclass(frozen=True, eq=False, repr=False)
class PointSet:
    """A set as the rows of a matrix: the vector of member i is `points[i] / divisor`.

    Attributes:
        points: C-contiguous (N, d), uint8, float32 or float64. It may be read-only.
        divisor: 255 for 8-bit images, otherwise 1.
        image_shape: (H, W) if each row is an (H, W, 3) image.
        quaternion_shape: S if each row is an (*S, 4) array of quaternions.

    The other attributes are those of `ImageSet`.
    """

    points: np.ndarray
    divisor: float
    image_shape: tuple[int, int] | None
    names: Sequence[str]
    label: str
    ignored: int = 0
    skipped: Sequence[str] = ()
    resized: bool = False
    quaternion_shape: tuple[int, ...] | None = None

    def __len__(self) -> int:
        return len(self.points)

    def __repr__(self) -> str:
        return f"<PointSet: {self.points.dtype} {self.points.shape}>"


def from_pixels(
    pixels: np.ndarray,
    label: str,
    names: Sequence[str] | None = None,
    ignored: int = 0,
    skipped: Sequence[str] = (),
    resized: bool = False,
) -> PointSet:
    """Wrap contiguous (N, H, W, 3) pixels: uint8, or floats in [0, 1]."""
    count, height, width, _ = pixels.shape
    divisor = 255.0 if pixels.itemsize == 1 else 1.0
    names = Indices(count) if names is None else names
    points = pixels.reshape(count, -1)
    return PointSet(points, divisor, (height, width), names, label, ignored, skipped, resized)
