"""How sure we can be that two aligned images are one picture.

Agreement alone does not tell: two drawn discs agree better than a photograph and its blurred crop.
What counts is shared detail that could have been otherwise. Straight edges, flat areas and hues
that follow the grey levels match by chance once the images are aligned, so they count for nothing.
Against the detail stand the edits that had to be supposed, and the fit of the rivals.
"""

from typing import NamedTuple

import numpy as np

from .alignment import Overlays
from .filters import SIDE, blurred, centred, corners, filtered, gaussian, locally, means, slopes
from .pictures import Overlaps

THRESHOLD = 0.5  # the similarity from which a pair counts

_FINE, _COARSE = 0.6, 1.4  # the Gaussians, in pixels, between which detail lies
_SPARSE = np.s_[..., ::2, ::2]  # enough pixels for a mean
_FLAT = 0.5  # levels between neighbours
_CLOSEST = 0.04  # of the contrast: a smaller misfit says no more, since drawings agree exactly
_MARK = 12  # the side of the square that is left out, since a mark may lie there
_MARKS = (abs(np.arange(SIDE) - np.arange(1.5, SIDE - 1, 2)[:, None]) < _MARK / 2).astype("f4")
_ROUNDING = 20  # an energy far below any picture's, so that blank images agree on nothing
_FAINT_CHROMA = 0.1  # squared levels: fainter hues agree less
_BEST_HUES = 0.999  # chroma is coarse, so a closer correlation says no more
_USUAL_RIVAL = 0.55  # the fit of strangers; a small set may have none that close
_ECHOES = 4, 16  # the nearest and farthest shift, in pixels, at which a pattern is sought
_MOST_REPETITION = 0.85
_LEAST_SCALE = 0.6  # crops reach 0.75, and two different crops of one picture a little further
_LEAST_OVERLAP = 0.45


class Evidence(NamedTuple):
    """The terms of each pair's score. Most are logarithms.

    Attributes:
        corners: how much of their shared edges turns or crosses.
        shading: the share of their contrast that they have in common beyond a two-tone outline.
        hues: how well the hues correlate that the grey levels do not predict.
        misfit, unmarked_misfit: at the worst place, and at the worst outside a possible mark.
        moved: the shift and stretch, times the misfit: with that freedom a close fit means less.
        turned, recoloured: the other edits that take one to the other.
        flatness, rivals: the share that is flat, and how well the next best candidates fit; each
            times how much the misfit gathers in one place. Charts of one layout differ here and
            there, but copies differ evenly.
    """

    corners: np.ndarray
    shading: np.ndarray
    hues: np.ndarray
    misfit: np.ndarray
    unmarked_misfit: np.ndarray
    moved: np.ndarray
    turned: np.ndarray
    recoloured: np.ndarray
    flatness: np.ndarray
    rivals: np.ndarray


# From `python -m benchmarks.copies_fit DATA`, to within 3%. Run it again if the evidence changes.
WEIGHTS = {
    "corners": 4.98,
    "shading": 1.33,
    "hues": 3.29,
    "misfit": -2.17,
    "unmarked_misfit": -3.46,
    "moved": 0.78,
    "turned": -3.17,
    "recoloured": -1.45,
    "flatness": -4.69,
    "rivals": -2.11,
    "constant": 13.28,
}


def similarity(evidence: np.ndarray) -> np.ndarray:
    """From 0 to 1, for the rows that `weigh` returns."""
    *weights, constant = WEIGHTS.values()
    return np.nan_to_num(0.5 + np.tanh(((evidence * weights).sum(1) + constant) / 2) / 2)


def fisher(correlations: np.ndarray) -> np.ndarray:
    return np.arctanh(correlations.clip(0, 0.99999))


def weigh(overlaps: Overlaps, overlays: Overlays, rivals: np.ndarray) -> np.ndarray:
    """A row of `Evidence` for each pair, or of NaN if it overlaps too little or is a mere pattern.

    `rivals` (2, N) is how well each of a pair's images fits its next best candidates.
    """
    grey, masks, chroma, colourless = overlaps
    fine, coarse = (centred(blurred(grey, masks, sigma), masks) for sigma in (_FINE, _COARSE))
    unmarked, coloured = masks * (1 - _mark(*coarse)), ~colourless.any(0)
    levelled = fine - masks * means(fine * unmarked, unmarked)[..., None, None]
    contrasts = np.sqrt(means(levelled**2 * unmarked, unmarked))[..., None, None] + 0.5
    original, copy = levelled = levelled / contrasts
    # Gamma bends the levels, and blurring or sharpening mixes in the coarser image.
    retouched = [original, original**2, coarse[0] / contrasts[0]]
    misfits = np.stack([locally(_unexplained(copy, retouched, m) ** 2) for m in (masks, unmarked)])
    worst = misfits.max((2, 3))
    misfit, unmarked_misfit = np.log(worst + _CLOSEST**2) / 2
    gathering = np.log(worst[0] + 1e-4) - means(np.log(misfits[0] + 1e-4) * masks, masks)
    scales, shifts = np.moveaxis(overlays.frames, 2, 0)
    motion = (np.abs(shifts) + SIDE / 4 * np.abs(scales - 1)).max(1)
    sparse = unmarked[_SPARSE].copy()
    tints = means(chroma[_SPARSE] * sparse, sparse)
    falling, rising, inside = slopes(grey, masks)
    terms = Evidence(
        corners=np.log(corners(fine, masks) + 1e-3),
        shading=np.log(_shading(levelled[_SPARSE] * sparse, sparse) + 0.01),
        hues=coloured * _hues(chroma[_SPARSE], coarse[_SPARSE], sparse),
        misfit=misfit,
        unmarked_misfit=unmarked_misfit,
        moved=np.log(0.05 + motion) * unmarked_misfit,
        turned=overlays.ways > 0,
        recoloured=coloured * np.log(1 + np.abs(tints[0] - tints[1]).max(0).clip(0, 20) / 2),
        flatness=means((abs(falling) + abs(rising) < _FLAT).all(0) * inside, inside) * gathering,
        rivals=(rivals - _USUAL_RIVAL).clip(0).mean(0) * gathering,
    )
    evidence = np.column_stack(terms)
    in_reach = (scales > _LEAST_SCALE) & (scales < 1 / _LEAST_SCALE)
    evidence[~in_reach.all(1) | (masks.mean((1, 2)) <= _LEAST_OVERLAP)] = np.nan
    evidence[_repetition(fine - coarse, masks) >= _MOST_REPETITION] = np.nan
    return evidence


def _unexplained(images: np.ndarray, causes: list[np.ndarray], masks: np.ndarray) -> np.ndarray:
    """What the best sum of a constant and multiples of the `causes` leaves, within the masks."""
    basis = np.stack([masks, *causes], 1).reshape(len(masks), len(causes) + 1, -1)
    basis[:, 1:] *= masks.reshape(len(masks), 1, -1)
    flat, columns = (images * masks).reshape(*images.shape[:-2], -1, 1), basis.mT
    factors = np.linalg.solve(basis @ columns + np.eye(len(causes) + 1, dtype="f4"), basis @ flat)
    return (flat - columns @ factors).reshape(images.shape)


def _mark(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A mask of the square without which the images correlate best."""
    both, ours, theirs = (
        one.sum((1, 2), keepdims=True) - filtered(one, _MARKS) for one in (a * b, a * a, b * b)
    )
    correlations = both / np.sqrt((ours.clip(0) + _ROUNDING) * (theirs.clip(0) + _ROUNDING))
    down, across = np.divmod(correlations.reshape(len(a), -1).argmax(1), len(_MARKS))
    return _MARKS[down, :, None] * _MARKS[across, None]


def _shading(levelled: np.ndarray, masks: np.ndarray) -> np.ndarray:
    both = levelled.mean(0)
    middles = means(both**2 * both, masks)[:, None, None] / 2  # halfway between two tones
    outline = np.tanh(3 * (both - middles)) * masks
    softened = [blurred(outline, masks, sigma) for sigma in (0.5, 1.25)]
    return means(_unexplained(levelled, [outline, *softened], masks).prod(0), masks).clip(0)


def _hues(chroma: np.ndarray, grey: np.ndarray, masks: np.ndarray) -> np.ndarray:
    hues = np.stack([_unexplained(c, [g], masks) for c, g in zip(chroma, grey, strict=True)])
    products = np.einsum("scnij,tcnij->stn", hues, hues) / (masks.sum((1, 2)) + 1)
    correlation = products[0, 1] / (np.sqrt(products[0, 0] * products[1, 1]) + _FAINT_CHROMA)
    return fisher(correlation.clip(0, _BEST_HUES))


def _repetition(details: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """The strongest correlation of each pair's detail with a shift of itself."""
    from scipy import fft

    detail = (details / (np.sqrt(filtered(details**2, gaussian(2.0))) + 0.8)).sum(0)
    padded = SIDE + _ECHOES[1]
    waves, energies, reach = fft.rfft2(np.stack([detail, detail * detail, masks]), (padded, padded))
    lengths = np.hypot(*np.meshgrid(*[fft.fftfreq(padded, 1 / padded)] * 2))
    down, across = np.nonzero((lengths >= _ECHOES[0]) & (lengths <= _ECHOES[1]))
    echoes = fft.irfft2(np.abs(waves) ** 2 + np.float32(1e-6))
    kept = fft.irfft2(energies * reach.conj()).clip(0)
    # The energy that stays within the mask after a shift; too little of it would echo by chance.
    norms = np.sqrt(kept[:, down, across] * kept[:, -down, -across])
    norms = np.maximum(norms, 0.35 * echoes[:, :1, 0])
    return (np.abs(echoes[:, down, across]) / norms).max(1)
