"""Copies of images too plain to be known again after an edit: those that hardly changed."""

import numpy as np

from ..runtime.threads import in_stripes
from ..solver import Resources, nearest
from .filters import filtered, gaussian
from .pictures import Pictures

_NEIGHBOURS, _BLOCK = 3, 128
_MOST_CHANGE = 0.12  # at the worst place, as a share of the strongest edge


def unmoved_pairs(
    originals: Pictures, copies: Pictures, resources: Resources
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Originals and their plain copies, as places among the leaders, and their similarities."""
    asked, known, within = np.flatnonzero(copies.plain), originals.thumbnails, originals is copies
    if not len(asked):
        return asked, asked, np.zeros(0)
    count = min(_NEIGHBOURS + within, len(known))
    found = nearest(copies.thumbnails[asked], known, count, resources=resources)[0]
    rows, columns = found[:, within:].ravel(), asked.repeat(count - within)
    changes = np.empty(len(rows))

    def measure(part: slice) -> None:
        ours, theirs = rows[part], columns[part]
        grey = filtered(np.stack([originals.grey[ours], copies.grey[theirs]]), gaussian(1.0))
        chroma = (originals.chroma[ours] - copies.chroma[theirs]) / 4  # JPEG keeps it poorly
        worst = np.maximum(abs(grey[0] - grey[1]).max((1, 2)), abs(chroma).max((1, 2, 3)))
        edges = np.ptp(grey[0] - filtered(grey[0], gaussian(3.0)), (1, 2))
        changes[part] = (worst + 1) / (_MOST_CHANGE * edges + 1e-6)  # levels were rounded

    in_stripes(measure, len(rows), _BLOCK)
    close = changes < 1
    return rows[close], columns[close], 1 - changes[close] / 2
