"""`find_copies`: reading the sets, whatever their images' sizes, and searching them."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from ..errors import InputError
from ..features import feature_extractor
from ..images import ImageSet, SizeMismatchError, load_images, load_points
from ..solver import Resources
from .gallery import Gallery, original_sizes
from .result import Copies
from .searching import search

_KEPT_SIDE, _NETWORK_SIDE = 96, 224  # larger images are reduced to this as they are read


def find_copies(
    x: Any,
    y: Any = None,
    *,
    features: str | Callable[[Any], Any] | None = None,
    value_range: tuple[float, float] | None = None,
    layout: str | None = None,
    skip_unreadable: bool = False,
    clip: bool = False,
    memory: int | str | None = None,
    device: str = "auto",
) -> Copies:
    """Find the images of y that have a copy in x, or the copies within x.

    A copy may be mirrored, turned by quarters, shifted, cropped down to three quarters of a side,
    rescaled, compressed, noisy, blurred, relit, tinted, grey or marked. Identical images always
    count; blank ones count only then, and plain drawings mostly if they hardly changed. Among
    vectors, equal and nearly equal members count.

    Args:
        x: anything that `load_images` reads, in any mix of sizes and shapes; or (N, d) vectors.
        y: a second set, such as the test set or a generator's samples.
        features: a model as for `feature_extractor`. Its nearest neighbours are tried too.
        value_range: as for `load_images`, like `layout`, `skip_unreadable` and `clip`.
        memory: the most that the process may hold, in bytes or as text such as "2GB".
        device: where the model runs: "auto", "cpu", "cuda" or "cuda:N".

    >>> from qwd import house_numbers
    >>> train = house_numbers(200)[:]
    >>> found = find_copies(train[:100], [train[150], train[7, :, ::-1]])
    >>> found.rows.tolist(), found.columns.tolist(), found.edits, found.share
    ([7], [1], ('mirrored',), 0.5)
    """
    resources = Resources.checked(device, memory, None)
    extractor = None if features is None else feature_extractor(features, device=device)
    read = partial(
        load_points,
        size=_KEPT_SIDE if extractor is None else _NETWORK_SIDE,
        crop=False,
        own=True,
        all_splits=True,
        memory=resources.room_for_pixels(),
    )
    reading = {
        "value_range": value_range,
        "layout": layout,
        "skip_unreadable": skip_unreadable,
        "clip": clip,
    }
    sources = {"x": x} if y is None else {"x": x, "y": y}
    sets = [_at_most(source, partial(read, labels=[k], **reading)) for k, source in sources.items()]
    if len({one.image_shape is None for one in sets}) > 1:
        raise InputError(
            f"Of {sets[0].label} and {sets[1].label}, one holds images and the other vectors. "
            "Give both in the same form."
        )
    if _may_share_images(sets[0], sets[-1]):
        sets = list(read(*sets))
    if extractor is None:
        return search(*map(Gallery, sets), resources=resources)
    if sets[0].image_shape is None:
        raise InputError("features needs images, and these sets hold vectors. Leave it out.")
    described = [Gallery(one, extractor.cached(load_images(one).pixels)) for one in sets]
    return search(*described, resources=resources)


def _at_most(source: Any, read: Callable[..., tuple[ImageSet, ...]]) -> ImageSet:
    """Small images of one size as they are; any others scaled whole to the size of `read`."""
    source = list(source) if isinstance(source, Iterator) else source
    try:
        return read(source, enlarge=False)[0]
    except SizeMismatchError:
        return read(source)[0]


def _may_share_images(x: ImageSet, y: ImageSet) -> bool:
    """Whether identical images may have been read at two sizes, and so no longer be identical."""
    sizes = (set(map(tuple, np.unique(original_sizes(one), axis=0))) for one in (x, y))
    return x.image_shape != y.image_shape and bool(set.intersection(*sizes))
