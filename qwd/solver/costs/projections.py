"""Maps with orthonormal rows that keep most of what tells members apart, in few values."""

import math
from typing import Protocol

import numpy as np

from .. import tuning

_GREY = np.full((3, 1), 3**-0.5)
_CHROMA = np.array([[1, 1], [0, -2], [-1, 1]]) / np.sqrt([2, 6])


class Projection(Protocol):
    """Takes centred (N, d) members of type `dtype` to (N, depth) values with an even range.

    Attributes:
        accuracy: a bound on the rounding error of a result, as a share of its member's length.
    """

    depth: int
    dtype: type
    accuracy: float

    def __call__(self, members: np.ndarray) -> np.ndarray: ...


class Cosines:
    """An image's lowest frequencies, as a small grey image and two smaller ones of chroma."""

    dtype: type = np.float32

    def __init__(self, shape: tuple[int, int], most_depth: int) -> None:
        self._shape = height, width = shape
        scale = math.sqrt(most_depth / (1 + 2 * tuning.CHROMA_SCALE**2) / (height * width))
        chroma = [min(max(1, round(tuning.CHROMA_SCALE * scale * side)), side) for side in shape]
        left = max(1, most_depth - 2 * math.prod(chroma))
        rows = min(max(1, round(scale * height)), height, left)
        self._bands = [
            (_shrink(height, h), np.kron(_shrink(width, w).T, colours).astype(np.float32))
            for (h, w), colours in (((rows, min(left // rows, width)), _GREY), (chroma, _CHROMA))
        ]
        self.depth = sum(len(down) * across.shape[1] for down, across in self._bands)
        # A sum of n terms is off by at most n roundings of the sum of their sizes.
        self.accuracy = sum(
            2**-23 * ((height + 4) * len(down) ** 0.5 + (3 * width + 4) * across.shape[1] ** 0.5)
            for down, across in self._bands
        )

    @staticmethod
    def nanoseconds(length: int, depth: int) -> float:
        """The time for one member of `length` values."""
        return length * (1 + math.sqrt(depth) / tuning.FLOAT_PRODUCTS_A_NANOSECOND)

    def __call__(self, members: np.ndarray) -> np.ndarray:
        images = members.reshape(len(members), self._shape[0], -1)
        small = ((down @ images @ across).reshape(len(images), -1) for down, across in self._bands)
        return np.hstack(list(small))


def _shrink(length: int, kept: int) -> np.ndarray:
    """The (kept, length) matrix that keeps the lowest cosines, and samples them at fewer places."""
    return (cosine_basis(kept, kept).T @ cosine_basis(kept, length)).astype(np.float32)


def cosine_basis(count: int, length: int) -> np.ndarray:
    """The `count` lowest cosine waves over `length` places, as orthonormal rows."""
    waves = np.cos(np.outer(np.arange(count), np.arange(length) + 0.5) * (np.pi / length))
    return waves / np.linalg.norm(waves, axis=1, keepdims=True)


class Components:
    """The span of about the leading principal components of a centred sample."""

    dtype: type = np.float64

    def __init__(self, sample: np.ndarray, depth: int) -> None:
        generator, sample = np.random.default_rng(0), sample.astype(np.float32)
        axes = sample.T @ generator.standard_normal((len(sample), depth), np.float32)
        axes = sample.T @ np.linalg.qr(sample @ (axes / (np.abs(axes).max() or 1)))[0]
        turn = np.linalg.qr(generator.standard_normal((depth, depth)))[0]  # evens out the ranges
        self._axes = np.linalg.qr(axes.astype(float))[0] @ turn
        self.depth, self.accuracy = depth, 2**-48 * sample.shape[1] * depth**0.5

    @staticmethod
    def nanoseconds(length: int, depth: int) -> float:
        return length * (1 + depth / tuning.FLOAT_PRODUCTS_A_NANOSECOND)

    def __call__(self, members: np.ndarray) -> np.ndarray:
        return members @ self._axes
