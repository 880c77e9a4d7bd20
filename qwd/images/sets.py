"""What reading a set returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

# What is known of an image before it is resized. `quality` is 0 for anything but JPEG.
ORIGINAL = np.dtype([("width", "i4"), ("height", "i4"), ("format", "U8"), ("quality", "u1")])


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
    """A set as it was read: upright sRGB images of one size, or else vectors.

    Attributes:
        members: C-contiguous, and perhaps read-only. Images are (N, H, W, 3), as uint8 or as
            floats in [0, 1]. Vectors are (N, d). `numpy.asarray` of the set gives this.
        names: each image's path within its folder or archive, or its index in an array.
        ignored: how many other files there were.
        skipped: the names of unreadable images that `skip_unreadable` passed over.
        resized: whether `size` changed any image.
        label: what messages call the set.
        quaternion_shape: S if each vector is an (*S, 4) array of quaternions.
        classes: each member's class, from its folder or its label, if there are several. Else None.
        paths: the files and folders that the set was read from, which no output may replace.
        originals: for each image, a record of its `width` and `height` before resizing, its
            `format` ("jpeg", "png", ... or "array") and its JPEG `quality` (otherwise 0).
        patches: if asked for, the middle of each image before resizing, as uint8.
    """

    members: np.ndarray
    names: Sequence[str]
    ignored: int = 0
    skipped: Sequence[str] = ()
    resized: bool = False
    label: str = "the set"
    quaternion_shape: tuple[int, ...] | None = None
    classes: Sequence[str] | None = None
    paths: tuple[Path, ...] = ()
    originals: np.ndarray | None = None
    patches: np.ndarray | None = None

    @property
    def pixels(self) -> np.ndarray:
        """The (N, H, W, 3) images."""
        return self.members

    @property
    def points(self) -> np.ndarray:
        """An (N, d) view: the vector of member i is `points[i] / divisor`."""
        return self.members.reshape(len(self), -1)

    @property
    def image_shape(self) -> tuple[int, int] | None:
        """(H, W), or None for vectors."""
        return self.members.shape[1:3] if self.members.ndim == 4 else None

    @property
    def divisor(self) -> float:
        return 255.0 if self.image_shape and self.members.itemsize == 1 else 1.0

    def __len__(self) -> int:
        return len(self.members)

    def __getitem__(self, index: Any) -> np.ndarray:
        return self.members[index]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.members, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        if self.image_shape is None:
            return f"<ImageSet: {len(self)} vectors of dimension {self.members.shape[1]}>"
        return f"<ImageSet: {len(self)} images of {self.image_shape[1]}x{self.image_shape[0]}>"
