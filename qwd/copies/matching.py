"""Near copies among images: candidates from the index are aligned, and the best are weighed."""

from typing import NamedTuple

import numpy as np

from ..runtime.threads import Tally, cores, in_stripes, thread_map
from ..solver import nearest
from .alignment import Overlays, align, realign, window_frames
from .descriptions import BETWEEN, ORIENTATIONS, turned
from .evidence import Evidence, fisher, weigh
from .gallery import Gallery
from .index import Candidates
from .pictures import Pictures, overlaps

_ALIGNED = 12  # candidates for each image
_WEIGHED, _RIVALS = 3, 5  # the best of those, at most, and the next best
_LEAST_LEAD, _LEAST_FITS = 0.2, (0.7, 1.2)  # a pair is weighed if it fits better than its rivals
_FROM_FEATURES = 4
_MOST_QUERIES = 8192  # at a time: many, since each cell of the index costs a call
_BLOCK = 128  # images whose temporaries stay in the cache
BYTES_A_THREAD = 60_000_000


class Leads(NamedTuple):
    """What aligning each image of one set with its candidates in another gave.

    Attributes:
        overlays: the pairs that fit best.
        fits: how well, as Fisher's z.
        rivals: for each image, how well the next best fit.
    """

    overlays: Overlays
    fits: np.ndarray
    rivals: np.ndarray


def leads(originals: Gallery, copies: Gallery, done: Tally) -> Leads:
    """Suppose that each of the `copies` was made from one of the `originals`."""
    ours, theirs = copies.pictures(), originals.pictures()
    count, within = len(copies.leaders), originals is copies
    neighbours = _feature_neighbours(originals, copies)

    def follow(queries: np.ndarray) -> Leads:
        wholes = ours.descriptions[queries, 0]
        found = theirs.index.candidates(wholes, _ALIGNED, queries if within else None)
        if neighbours is not None:
            found = _extended(found, wholes, theirs, neighbours[queries])
        parts = (slice(start, start + _BLOCK) for start in range(0, len(queries), _BLOCK))
        return _joined([_aligned(theirs, ours, queries[part], found.take(part)) for part in parts])

    stripes = cores() * -(-count // (cores() * _MOST_QUERIES))
    parts = []
    for part in thread_map(follow, np.array_split(np.arange(count), min(stripes, count))):
        parts.append(part)
        done(len(part.rivals))
    return _joined(parts)


def weighed(
    originals: Pictures, copies: Pictures, found: Leads, rivals: np.ndarray, done: Tally = int
) -> tuple[Overlays, np.ndarray]:
    """The hopeful leads, and a row of evidence for each. `rivals` are those of the originals."""
    rivals = np.stack([rivals[found.overlays.originals], found.rivals[found.overlays.copies]])
    hopeful = found.fits > np.clip(rivals.max(0) + _LEAST_LEAD, *_LEAST_FITS)
    overlays, rivals = found.overlays.take(hopeful), rivals[:, hopeful]
    evidence = np.empty((len(overlays.ways), len(Evidence._fields)), np.float32)

    def weigh_some(part: slice) -> None:
        some = overlays.take(part)
        realign(originals.grey[some.originals], copies.grey[some.copies], some)
        evidence[part] = weigh(overlaps(originals, copies, some), some, rivals[:, part])

    share = len(found.rivals) / max(1, len(overlays.ways))
    in_stripes(
        weigh_some, len(overlays.ways), _BLOCK // 2, done=lambda count: done(round(count * share))
    )
    return overlays, evidence


def _aligned(
    originals: Pictures, copies: Pictures, queries: np.ndarray, found: Candidates
) -> Leads:
    count, each = found.images.shape
    frames = window_frames(found.windows.ravel(), found.ways.ravel())
    local = Overlays(
        found.images.ravel(), np.arange(count).repeat(each), found.ways.ravel(), frames
    )
    fits = fisher(align(originals.reliefs, copies.reliefs[queries], local))
    overlays = local._replace(copies=queries.repeat(each))
    itself = (originals is copies) & (overlays.originals == overlays.copies)
    fits = np.where(np.isfinite(found.cosines.ravel()) & ~itself, fits, 0).reshape(count, each)
    best = (np.argsort(-fits)[:, :_WEIGHED] + each * np.arange(count)[:, None]).ravel()
    rivals = np.sort(fits[:, :_ALIGNED])[:, -_WEIGHED - _RIVALS : -_WEIGHED].mean(1)
    return Leads(overlays.take(best), fits.ravel()[best], rivals)


def _joined(parts: list[Leads]) -> Leads:
    overlays, fits, rivals = zip(*parts, strict=True)
    fields = map(np.concatenate, zip(*overlays, strict=True))
    return Leads(Overlays(*fields), np.concatenate(fits), np.concatenate(rivals))


def _feature_neighbours(originals: Gallery, copies: Gallery) -> np.ndarray | None:
    """For each distinct copy, the originals whose features are nearest by cosine."""
    if originals.features is None or copies.features is None:
        return None
    ours, theirs = copies.features[copies.leaders], originals.features[originals.leaders]
    ours, theirs = (f / (np.linalg.norm(f, axis=1, keepdims=True) + 1e-30) for f in (ours, theirs))
    return nearest(ours, theirs, min(_FROM_FEATURES, len(theirs)))[0]


def _extended(
    found: Candidates, wholes: np.ndarray, originals: Pictures, images: np.ndarray
) -> Candidates:
    """Add further `images` for each query, each in the window and orientation that suit best."""
    facing = np.stack([turned(wholes, way) for way in BETWEEN[:, 0]], 2) - np.float32(128)
    products = [(originals.descriptions[one] - np.float32(128)) @ facing for one in images.T]
    best = np.stack(products, 1).reshape(*images.shape, -1).argmax(2)
    known = np.where(np.isfinite(found.cosines), found.images, -1)
    new = (images[:, :, None] != known[:, None]).all(2)
    more = images, *np.divmod(best, len(ORIENTATIONS)), np.where(new, 0, -np.inf)
    return Candidates(*map(np.hstack, zip(found, more, strict=True)))
