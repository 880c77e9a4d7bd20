"""Images in the forms in which they are looked up, aligned and weighed."""

from typing import NamedTuple

import numpy as np

from ..images import ImageSet
from ..runtime.blocks import blocks
from ..runtime.threads import Tally, thread_map
from .alignment import Overlays, laid_over, reliefs
from .descriptions import LENGTH, WINDOWS, describe
from .filters import LUMA, SIDE, corners, resized
from .index import Index
from .padding import interiors, remove_bars

BYTES_AN_IMAGE = 3 * SIDE**2 + 200 + len(WINDOWS) * (2 * LENGTH + 40)
_BLOCK, _BLOCK_VALUES = 128, 1 << 21  # the most images and numbers that are prepared at a time
_CHROMA_SIDE = 8
_COLOURLESS = 0.75  # levels of chroma, on average
_FEW_CORNERS = 0.07  # a tenth of photographs have fewer, and nearly all drawings


class Pictures:
    """The images `which` of a set.

    Attributes:
        grey: (N, 32, 32) levels.
        margins: (N, 4), the widths of any bars of padding.
        chroma: (N, 2, 8, 8), red and blue less grey.
        thumbnails: (N, 96) bytes, the grey at 8 x 8 and then the chroma at 4 x 4.
        plain: whether an image has so few corners that its detail may not vouch for a copy.
        reliefs, descriptions, index: as their modules make them.
    """

    def __init__(self, members: ImageSet, which: np.ndarray, done: Tally = int) -> None:
        self.grey = np.empty((len(which), SIDE, SIDE), np.uint8)
        self.chroma = np.empty((len(which), 2, _CHROMA_SIDE, _CHROMA_SIDE), np.float32)
        self.margins = np.empty((len(which), 4), np.uint8)
        self.thumbnails = np.empty((len(which), 96), np.uint8)
        self.plain = np.empty(len(which), bool)
        self.reliefs = np.empty(self.grey.shape, np.int8)
        self.descriptions = np.empty((len(which), len(WINDOWS), LENGTH), np.uint8)

        def prepare(block: tuple[slice, np.ndarray]) -> int:
            place, images = block
            planes = resized(np.moveaxis(images, 3, 0).astype(np.float32, order="C"))
            planes *= 255 / members.divisor
            grey = np.einsum("c,cnij->nij", LUMA, planes)
            self.chroma[place] = resized(planes[::2] - grey, _CHROMA_SIDE).swapaxes(0, 1)
            self.grey[place] = np.rint(grey).clip(0, 255)
            small = resized(grey, 8), resized(self.chroma[place] + 128, 4)
            levels = np.hstack([one.reshape(len(grey), -1) for one in small])
            self.thumbnails[place] = np.rint(levels).clip(0, 255)
            halved = resized(grey, SIDE // 2)
            self.plain[place] = corners(halved[None] / 3, np.ones_like(halved)) < _FEW_CORNERS
            self.margins[place] = remove_bars(grey)
            self.reliefs[place], self.descriptions[place] = reliefs(grey), describe(grey)
            return len(grey)

        step = min(_BLOCK_VALUES, _BLOCK * members.points.shape[1])
        for count in thread_map(prepare, blocks(members.members, which, step)):
            done(count)
        self.index = Index(self.descriptions)


class Overlaps(NamedTuple):
    """What the originals and then the copies of N pairs show where they overlap.

    Attributes:
        grey: (2, N, 32, 32), in the copy's frame, and zero outside `masks`.
        masks: (N, 32, 32).
        chroma: (2, 2, N, 32, 32), likewise, with both kinds for each image.
        colourless: (2, N), whether the image is grey.
    """

    grey: np.ndarray
    masks: np.ndarray
    chroma: np.ndarray
    colourless: np.ndarray


def overlaps(originals: Pictures, copies: Pictures, overlays: Overlays) -> Overlaps:
    inner, _ = laid_over(interiors(originals.margins[overlays.originals]), overlays)
    masks = ((inner > 0.99) & interiors(copies.margins[overlays.copies])).astype(np.float32)
    chroma = np.stack([originals.chroma[overlays.originals], copies.chroma[overlays.copies]])
    first, second = resized(chroma).swapaxes(1, 2)
    planes = np.array([[laid_over(plane, overlays)[0] for plane in first], second]) * masks
    laid, _ = laid_over(originals.grey[overlays.originals], overlays)
    grey = np.stack([laid, copies.grey[overlays.copies]]) * masks
    return Overlaps(grey, masks, planes, abs(chroma).mean((2, 3, 4)) < _COLOURLESS)
