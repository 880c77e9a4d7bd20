"""Each image's own spectrum and colours, and the traits that a person would name."""

from functools import cache

import numpy as np

from ..images import centre_patch
from ..solver import cosine_basis
from .working import SIDE, cells, mean, working_images

_RINGS = (0.5, 2.5, 5, 8, 12, 16, 21, 26, 32)  # of the spectrum, in half waves an image
_SECTORS = (0.3, 1.27)  # radians: level, slanted and upright waves
_COLOUR_QUANTILES = (0, 0.01, 0.1, 0.5, 0.9, 0.99, 1)
_EDGE_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95, 0.99)

OVERALL_TRAITS = ("brightness", "warmth", "tint", "contrast", "saturation")
FINE_TRAITS = ("sharpness", "grain", "blocks")


def describe_texture(images: np.ndarray) -> np.ndarray:
    """The log spectrum of each whole image, and the quantiles of its colours and edges."""
    planes = working_images(images)
    colours = _quantiles(planes.reshape(3, SIDE * SIDE, -1), _COLOUR_QUANTILES)
    grey = planes[0]
    edges = np.diff(grey, axis=0)[:, 1:] ** 2 + np.diff(grey, axis=1)[1:] ** 2
    edges = np.log1p(_quantiles(edges.reshape(1, -1, len(images)), _EDGE_QUANTILES))
    return np.concatenate([_spectrum(planes), colours, edges]).T


def describe_detail(images: np.ndarray) -> np.ndarray:
    """The log spectrum of the middle of each image, at its own resolution."""
    return _spectrum(working_images(centre_patch(images, SIDE))).T


def overall_traits(images: np.ndarray) -> np.ndarray:
    """The mean of each colour axis in levels; the log spread of grey, and of colour."""
    coarse = np.stack([cells(plane, 8) for plane in working_images(images)])  # blur spares it
    grey, *colour = coarse.var(axis=1)
    spreads = np.log(np.stack([grey + 1, sum(colour) + 0.1])) / 2
    return np.concatenate([coarse.mean(axis=1), spreads]).T


def fine_traits(images: np.ndarray) -> np.ndarray:
    """Logs of: fine detail against coarse; noise in flat areas; steps at JPEG's block borders."""
    grey = working_images(centre_patch(images, SIDE))[0]
    across, down = np.diff(grey, axis=1), np.diff(grey, axis=0)
    fine = mean(np.diff(across, axis=1) ** 2) + mean(np.diff(down, axis=0) ** 2)
    coarse = mean((grey[:, 4:] - grey[:, :-4]) ** 2) + mean((grey[4:] - grey[:-4]) ** 2)
    sharpness = np.log((fine + 0.1) / (coarse + 1)) / 2

    # Differencing twice each way leaves little of a picture, and six times the noise.
    residue = np.diff(np.diff(across, axis=1), 2, axis=0) ** 2 / 36
    grain = np.log(_quantiles(cells(residue, 6)[None], (0.1,)) + 0.25) / 2

    steps = np.log1p(np.abs(across)).mean(axis=0) + np.log1p(np.abs(down)).mean(axis=1)
    blocks = (steps[7::8] - (steps[6::8][:3] + steps[8::8]) / 2).mean(axis=0, keepdims=True) / 2
    return np.concatenate([sharpness, grain, blocks]).T


def _spectrum(planes: np.ndarray) -> np.ndarray:
    cosines, of_grey, of_colour = _transform()
    count = planes.shape[-1]
    rows = (cosines @ planes.reshape(3, SIDE, -1)).reshape(planes.shape)
    power = np.square(cosines @ rows).reshape(3, -1, count)
    return np.log(np.concatenate([of_grey @ power[0], of_colour @ (power[1] + power[2])]) + 0.1)


@cache
def _transform() -> tuple[np.ndarray, ...]:
    """The cosine basis, and the matrices that average grey and colour power in bands."""
    down, across = np.divmod(np.arange(SIDE * SIDE), SIDE)
    rings = np.digitize(np.hypot(down, across), _RINGS)
    sectors = np.digitize(np.arctan2(down, across), _SECTORS)
    bands = [labels == np.unique(labels)[1:, None] for labels in (3 * rings + sectors, rings)]
    means = [band / band.sum(axis=1, keepdims=True) for band in bands]
    return tuple(matrix.astype(np.float32) for matrix in (cosine_basis(SIDE, SIDE), *means))


def _quantiles(values: np.ndarray, shares: tuple[float, ...]) -> np.ndarray:
    """Of (C, count, N) values, as (C * shares, N). Sorting is quicker than `numpy.quantile`."""
    ordered = np.ascontiguousarray(values.swapaxes(1, 2))
    ordered = np.sort(ordered)[..., np.rint(np.multiply(shares, values.shape[1] - 1)).astype(int)]
    return ordered.swapaxes(1, 2).reshape(-1, values.shape[2])
