"""Saying how a copy differs from its original. The words inform; they decide nothing."""

from itertools import compress

import numpy as np

from ..runtime.threads import thread_map
from .alignment import Overlays
from .descriptions import ORIENTATIONS
from .filters import SIDE, blurred, centred, means
from .gallery import Gallery, original_sizes
from .pictures import Overlaps, overlaps

IDENTICAL, NEARLY_EQUAL = "identical", "nearly equal"
_BLOCK = 64

Signs = dict[str, np.ndarray]


def name_edits(originals: Gallery, copies: Gallery, overlays: Overlays, back: bool) -> list[str]:
    """How each copy differs from its original, or with `back` the other way round."""
    sizes = [original_sizes(one.members)[one.leaders] for one in (originals, copies)]

    def name_some(start: int) -> list[str]:
        some = overlays.take(slice(start, start + _BLOCK))
        signs = _moves(some, sizes[0][some.originals], sizes[1][some.copies])
        signs |= _retouching(overlaps(originals.pictures(), copies.pictures(), some), back)
        rows = np.column_stack(list(signs.values())).tolist()
        return [", ".join(compress(signs, row)) or NEARLY_EQUAL for row in rows]

    parts = thread_map(name_some, range(0, len(overlays.ways), _BLOCK))
    return [name for part in parts for name in part]


def _moves(overlays: Overlays, original: np.ndarray, copy: np.ndarray) -> Signs:
    """The geometric edits, given the images' (height, width)."""
    matrices, (scales, shifts) = ORIENTATIONS[overlays.ways], np.moveaxis(overlays.frames, 2, 0)
    sideways = matrices[:, 0, 0] == 0
    original = np.where(sideways[:, None], original[:, ::-1], original)
    cut_out = (np.abs(copy / (original * scales) - 1) < 0.05).all(1)
    return {
        "mirrored": np.linalg.det(matrices) < 0,
        "turned": sideways | (matrices.sum((1, 2)) == -2),
        "cropped": (np.abs(scales - 1) > 0.04).any(1),
        "shifted": (np.abs(shifts) - np.abs(scales - 1) * SIDE / 2 > 0.5).any(1),
        "rescaled": (original != copy).any(1) & ~cut_out,
    }


def _retouching(shown: Overlaps, back: bool) -> Signs:
    """The other edits. The limits are levels, or logs of ratios."""
    grey, masks, chroma, colourless = shown
    tint = means(chroma, masks)
    smooth = centred(blurred(grey, masks, 1.0), masks)
    # A mark adds contrast and would bend the fit, so the weaker image explains the stronger.
    residual = _residual(np.where(_ratio(smooth)[:, None, None] < 1, smooth[::-1], smooth), masks)
    misfit = np.abs(residual - _medians(residual)) * masks
    usual = 12 + 4 * _medians(misfit)
    marked = (misfit > 1.5 * usual).any((1, 2))
    masks = masks * ~(marked[:, None, None] & (blurred(misfit, masks, 2.0) > usual / 2))
    grey = grey * masks

    light, soft, softer = means(grey, masks) + 1, *(blurred(grey, masks, s) for s in (1.0, 2.0))
    gain, greyed = _ratio(centred(softer, masks)), colourless[0] != colourless[1]
    rise = light[0] - light[1] if back else light[1] - light[0]
    casts = [np.abs(tint[1] - factor * tint[0]).max(0) for factor in (1, gain)]
    smeared = np.abs(np.log(_ratio(soft - softer) / gain)) > 0.09
    grain = means(np.abs(_residual(grey - soft, masks)), masks)
    return {
        "brighter": rise > 6,
        "darker": rise < -6,
        "contrast changed": (np.abs(np.log([gain, gain * light[0] / light[1]])) > 0.12).all(0),
        "grey": greyed,
        "recoloured": (np.minimum(*casts) > 6 + 6 * marked) & ~greyed,
        "blurred": smeared & ~marked,
        "noisy": (grain > 2.5) & ~smeared,
        "marked": marked,
    }


def _medians(images: np.ndarray) -> np.ndarray:
    return np.median(images[:, 2::4, 2::4], (1, 2), keepdims=True)


def _ratio(pairs: np.ndarray) -> np.ndarray:
    """How much stronger the second of each pair is."""
    first, second = np.einsum("snij,snij->sn", pairs, pairs) + 1
    return np.sqrt(second / first)


def _residual(pairs: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """What the best multiple of the first of each pair leaves of the second."""
    first, second = pairs
    slope = means(first * second, masks) / (means(first * first, masks) + 1e-3)
    return second - slope[:, None, None] * first
