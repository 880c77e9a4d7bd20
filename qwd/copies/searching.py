"""The one search for copies, on sets that are already read."""

import numpy as np

from ..images import load_points
from ..runtime.terminal import Progress
from ..runtime.threads import cores
from ..solver import Resources
from .alignment import Overlays
from .edits import IDENTICAL, NEARLY_EQUAL, name_edits
from .evidence import THRESHOLD, similarity
from .gallery import Gallery, first_identical
from .graphs import components, parents
from .matching import BYTES_A_THREAD, leads, weighed
from .pictures import BYTES_AN_IMAGE
from .result import Copies
from .unmoved import unmoved_pairs
from .vectors import near_vectors

_DEFAULTS = Resources()
_PREPARING, _FOLLOWING, _WEIGHING = 1, 3, 1  # each stage's share of the time, for the progress bar

# Rows and columns are places among the leaders. `back` says that the column served as the
# original when the two were aligned, and `way` and `frame` are those of `Overlays`.
_PAIR = np.dtype(
    [
        *[("row", int), ("column", int), ("similarity", float), ("identical", bool)],
        *[("back", bool), ("way", int), ("frame", np.float32, (2, 2))],
    ]
)


def search(x: Gallery, y: Gallery | None = None, *, resources: Resources = _DEFAULTS) -> Copies:
    """The copies between two galleries, or within one."""
    within, y = y is None, x if y is None else y
    if within:
        pairs = _near_pairs(x, x, True, resources)
        parent = parents(len(x.leaders), pairs["row"], pairs["column"])
        pairs = np.stack([pairs, _swapped(pairs)], 1).ravel()
        pairs = pairs[parent[pairs["column"]] == pairs["row"]]
    else:
        pairs = np.concatenate([_identical_pairs(x, y), _near_pairs(x, y, False, resources)])
    keys = pairs["row"] * len(y.leaders) + pairs["column"]
    pairs = pairs[np.sort(np.unique(keys, return_index=True)[1])]
    found = x.leaders[pairs["row"]], y.leaders[pairs["column"]], pairs["similarity"]
    table: list[tuple[np.ndarray, ...]] = [(*found, _edits(x, y, pairs))]
    table += _repeats_within(x) if within else _repeats_across(x, y, pairs, table[0])
    rows, columns, similarities, edits = map(np.concatenate, zip(*table, strict=True))
    order = np.lexsort((rows, columns, edits != IDENTICAL, -similarities))
    return Copies(
        rows[order],
        columns[order],
        similarities[order],
        tuple(edits[order]),
        (x.members, y.members),
        (len(x.leaders), len(y.leaders)),
        within,
    )


def pooled_families(
    x: Gallery, y: Gallery, across: Copies, *, resources: Resources = _DEFAULTS
) -> np.ndarray:
    """A label of its family for each member of x and then of y, given the copies `across` them."""
    for one in (x, y):
        if one.families is None:
            pairs = _near_pairs(one, one, True, resources)
            labels = components(len(one.leaders), pairs["row"], pairs["column"])
            one.families = labels[one.leader_of]
    assert x.families is not None and y.families is not None
    own = np.concatenate([x.families, len(x) + y.families])
    return components(len(own), own[across.rows], own[len(x) + across.columns])[own]


def _near_pairs(x: Gallery, y: Gallery, within: bool, resources: Resources) -> np.ndarray:
    """The most similar first. Either of a pair may be the original, so both are tried."""
    directions = [(x, y)] if within else [(x, y), (y, x)]
    if x.members.image_shape and y.members.image_shape:
        parts = _near_images(directions, resources)
    else:
        parts = [_table(*near_vectors(*direction, resources)) for direction in directions]
    pairs = np.concatenate([parts[0], *map(_swapped, parts[1:])])
    return pairs[np.argsort(-pairs["similarity"], kind="stable")]


def _near_images(
    directions: list[tuple[Gallery, Gallery]], resources: Resources
) -> list[np.ndarray]:
    count = sum(len(copies.leaders) for _, copies in directions)
    need = count * BYTES_AN_IMAGE + min(cores(), 1 + count // 4096) * BYTES_A_THREAD
    resources.require(need, f"Searching {count:,} images for copies")
    with Progress("Looking for copies", count * (_PREPARING + _FOLLOWING + _WEIGHING)) as bar:
        for _, copies in directions:
            copies.pictures(lambda done: bar.advance(done * _PREPARING))
        found = [leads(*sets, lambda done: bar.advance(done * _FOLLOWING)) for sets in directions]
        parts = []
        for (originals, copies), ours, theirs in zip(directions, found, found[::-1], strict=True):
            overlays, evidence = weighed(
                originals.pictures(),
                copies.pictures(),
                ours,
                theirs.rivals,
                lambda done: bar.advance(done * _WEIGHING),
            )
            pairs = _table(overlays.originals, overlays.copies, similarity(evidence))
            pairs["way"], pairs["frame"] = overlays.ways, overlays.frames
            unmoved = _table(*unmoved_pairs(originals.pictures(), copies.pictures(), resources))
            parts.append(np.concatenate([pairs[pairs["similarity"] >= THRESHOLD], unmoved]))
    return parts


def _identical_pairs(x: Gallery, y: Gallery) -> np.ndarray:
    sets = x.members, y.members
    if None not in (shapes := {one.image_shape for one in sets}) and len(shapes) > 1:
        return np.zeros(0, _PAIR)
    first = first_identical(*load_points(*sets))[len(x) + y.leaders]
    shared = np.flatnonzero(first < len(x))
    pairs = _table(x.leader_of[first[shared]], shared, np.ones(len(shared)))
    pairs["identical"] = True
    return pairs


def _table(rows: np.ndarray, columns: np.ndarray, similarities: np.ndarray) -> np.ndarray:
    pairs = np.zeros(len(rows), _PAIR)
    pairs["row"], pairs["column"], pairs["similarity"] = rows, columns, similarities
    pairs["frame"][..., 0] = 1
    return pairs


def _swapped(pairs: np.ndarray) -> np.ndarray:
    swapped = pairs.copy()
    swapped["row"], swapped["column"], swapped["back"] = pairs["column"], pairs["row"], True
    return swapped


def _edits(x: Gallery, y: Gallery, pairs: np.ndarray) -> np.ndarray:
    edits = np.where(pairs["identical"], IDENTICAL, NEARLY_EQUAL).astype(object)
    if x.members.image_shape and y.members.image_shape:
        for back, sets, sides in (
            (False, (x, y), ("row", "column")),
            (True, (y, x), ("column", "row")),
        ):
            chosen = (pairs["back"] == back) & ~pairs["identical"]
            fields = (
                np.ascontiguousarray(pairs[name][chosen]) for name in (*sides, "way", "frame")
            )
            edits[chosen] = name_edits(*sets, Overlays(*fields), back)
    return edits


def _repeats_within(x: Gallery) -> list[tuple[np.ndarray, ...]]:
    """Each member that repeats an earlier one, beside the first of its kind."""
    repeats = x.repeats()
    edits = np.full(len(repeats), IDENTICAL, object)
    return [(x.leaders[x.leader_of[repeats]], repeats, np.ones(len(repeats)), edits)]


def _repeats_across(
    x: Gallery, y: Gallery, pairs: np.ndarray, table: tuple[np.ndarray, ...]
) -> list[tuple[np.ndarray, ...]]:
    """Each repeat takes its leader's best pair, so that pairs grow with the sum of the sets."""
    parts = []
    for side, (gallery, name) in enumerate([(x, "row"), (y, "column")]):
        best, repeats = np.full(len(gallery.leaders), -1), gallery.repeats()
        leaders, first = np.unique(pairs[name], return_index=True)
        best[leaders] = first
        taken = best[gallery.leader_of[repeats]]
        part = [column[taken[taken >= 0]] for column in table]
        part[side] = repeats[taken >= 0]
        parts.append(tuple(part))
    return parts
