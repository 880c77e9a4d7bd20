"""FID, the Inception Score, and the measures of translations."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from qwd.errors import InputError


def frechet_distance(x: ArrayLike, y: ArrayLike) -> float:
    """‖μx − μy‖² + tr(Σx + Σy − 2(Σx Σy)^½) of (n, d) and (m, d) features: Eq. (24).

    With Σ = AᵀA, the trace of the root is the sum of the singular values of Ax·Ayᵀ. That needs no
    matrix root, so it stays exact with fewer images than features.

    >>> round(frechet_distance([[0, 0], [2, 0]], [[3, 4], [5, 4]]), 9)
    25.0
    """
    x, y = _rows(x, "x", fewest=2), _rows(y, "y", fewest=2)
    if x.shape[1] != y.shape[1]:
        raise InputError(f"x has {x.shape[1]} features and y has {y.shape[1]}. Use one extractor.")
    a, b = _covariance_root(x), _covariance_root(y)
    cross = np.linalg.svd(a @ b.T, compute_uv=False).sum()
    shift = x.mean(0) - y.mean(0)
    return max(0.0, float(shift @ shift + np.vdot(a, a) + np.vdot(b, b) - 2 * cross))


def inception_score(logits: ArrayLike) -> float:
    """exp(mean KL(p(y|x) ‖ p(y))) of (n, classes) logits, over the whole sample: Eq. (25).

    >>> round(inception_score([[50, 0], [0, 50]]), 9)
    2.0
    """
    chances = special.softmax(_rows(logits, "logits", fewest=1), axis=1)
    return float(np.exp(special.entr(chances.mean(0)).sum() - special.entr(chances).sum(1).mean()))


def layout_kept(sources: NDArray[np.uint8], translations: NDArray[np.uint8]) -> float:
    """The share of translations whose edges correlate best with those of their own source.

    Edges do not care about colour, or about which side is the brighter. Chance is 1 / N.

    >>> images = np.random.default_rng(0).integers(256, size=(4, 8, 8, 3), dtype=np.uint8)
    >>> layout_kept(images, 255 - images), layout_kept(images, images[::-1])
    (1.0, 0.0)
    """
    ours, theirs = _edges(translations), _edges(sources)
    likeness = ours @ theirs.T
    # Equal sources tie, but a blank translation is like none.
    own = likeness.diagonal()
    return float(np.mean((own >= likeness.max(1) - 1e-5) & (own > 0)))


def _edges(images: NDArray[np.uint8]) -> NDArray[np.float32]:
    """The strength of each image's gradient, as a centred unit vector."""
    down, across = np.gradient(images.astype(np.float32), axis=(1, 2))
    strength = np.sqrt((down**2 + across**2).sum(3)).reshape(len(images), -1)
    strength -= strength.mean(1, keepdims=True)
    return strength / np.linalg.norm(strength, axis=1, keepdims=True).clip(1e-6)


def fid_note(weights: str, n: int, m: int) -> str:
    """What has to be said beside every score."""
    return (
        f"Features of {weights}; {n:,} generated against {m:,} real images.\n"
        "These are not the standard FID weights: compare only at equal weights and sample sizes."
    )


def _covariance_root(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    root = (rows - rows.mean(0)) / np.sqrt(len(rows) - 1)
    return np.asarray(np.linalg.qr(root, mode="r")) if len(root) > 2 * root.shape[1] else root


def _rows(values: ArrayLike, name: str, fewest: int) -> NDArray[np.float64]:
    rows = np.asarray(values, np.float64)
    if rows.ndim != 2 or len(rows) < fewest:
        raise InputError(f"{name} must be (n, d) with n >= {fewest}, not of shape {rows.shape}.")
    if not np.isfinite(rows).all():
        raise InputError(f"{name} holds NaN or infinity.")
    return rows
