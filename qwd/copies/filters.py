"""Filters on batches of small grey images, as products with matrices."""

from functools import cache, lru_cache

import numpy as np

SIDE = 32  # every image is compared at this size, whatever its own size and shape
LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # what "grey" means in JPEG and in Pillow
_FAINT = 1.4  # levels between neighbours on a diagonal: a weaker slope counts for less


def filtered(images: np.ndarray, down: np.ndarray, across: np.ndarray | None = None) -> np.ndarray:
    """Apply one matrix along the last but one axis of `images`, and one along the last."""
    across = down if across is None else across
    # A product for each image is too small for BLAS to start threads, which would fight ours.
    return down @ (images @ np.ascontiguousarray(across.T))


@cache
def gaussian(sigma: float, side: int = SIDE, step: int = 1) -> np.ndarray:
    """The matrix that blurs a line, and keeps one value for each `step` pixels."""
    centres = np.arange(0, side, step) + (step - 1) / 2
    weights = np.exp(-0.5 * ((np.arange(side) - centres[:, None]) / sigma) ** 2)
    weights[weights < 1e-4] = 0  # denormal numbers are slow
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32)


def resized(planes: np.ndarray, side: int = SIDE) -> np.ndarray:
    """Resize the last two axes to a square, as float32."""
    planes, (height, width) = planes.astype(np.float32, copy=False), planes.shape[-2:]
    if height == width == side:
        return planes
    return filtered(planes, _resizing(height, side), _resizing(width, side))


def blurred(images: np.ndarray, masks: np.ndarray, sigma: float) -> np.ndarray:
    """Blur within the masks, outside which the images are zero and stay so."""
    blur = gaussian(sigma, images.shape[-1])
    return filtered(images, blur) * (masks / (filtered(masks, blur) + 1e-9))


def means(images: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """The means within the masks, outside which the images are zero."""
    return images.sum((-2, -1)) / (masks.sum((-2, -1)) + 1e-9)


def centred(images: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Less their `means`."""
    return images - masks * means(images, masks)[..., None, None]


def locally(images: np.ndarray) -> np.ndarray:
    """The means over a few pixels around each."""
    return filtered(images, gaussian(1.5, images.shape[-1]))


def slopes(images: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The steps along the two diagonals, and a mask of those within the masks."""
    falling = images[..., 1:, 1:] - images[..., :-1, :-1]
    rising = images[..., 1:, :-1] - images[..., :-1, 1:]
    return falling, rising, masks[:, 1:, 1:] * masks[:, :-1, :-1]


def corners(layers: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """How much the edges that the layers (L, N, H, H) share run two ways in one place.

    It is 0 for flat areas and straight edges, and at most a quarter.
    """
    falling, rising, inside = slopes(layers, masks)
    fading = inside / len(layers) / (np.sqrt(falling**2 + rising**2) + _FAINT)
    u, v = (np.einsum("lnij,lnij->nij", one, fading) for one in (falling, rising))
    return (locally(u * u) * locally(v * v) - locally(u * v) ** 2).mean((1, 2)).clip(0)


@lru_cache(16)
def _resizing(length: int, side: int) -> np.ndarray:
    """The matrix that resizes a line, with a Lanczos kernel."""
    step = length / side
    offsets = (np.arange(length) + 0.5 - (np.arange(side)[:, None] + 0.5) * step) / max(step, 1)
    weights = np.sinc(offsets) * np.sinc(offsets / 2) * (np.abs(offsets) < 2)
    return (weights / weights.sum(1, keepdims=True)).astype(np.float32)
