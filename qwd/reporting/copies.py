"""The result of a search for copies, as a sentence, JSON, CSV and a page."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..runtime.files import StrPath

if TYPE_CHECKING:
    from ..copies import Copies

_SHOWN = 24  # pairs at each end of the list
_FAMILIES, _OF_A_FAMILY = 8, 12  # the most that the page shows


class _Member(NamedTuple):
    name: str
    pixels: np.ndarray | None


def summary(found: Copies) -> str:
    """How many members are copies."""
    total, noun = found.sizes[1], "image" if found.sets[1].image_shape else "vector"
    among = f"{found.count:,} of {_counted(total, noun)} ({_percent(found.share)})"
    if not found.count:
        return f"No copies among {_counted(total, noun)}."
    kinds = f"{found.exact:,} identical, {found.near:,} edited"
    if found.within:
        return f"{among} {'repeats' if found.count == 1 else 'repeat'} another: {kinds}."
    return f"{among} {'has' if found.count == 1 else 'have'} a copy in the first set: {kinds}."


def details(found: Copies) -> list[str]:
    """What else there is to know, a sentence each."""
    lines = []
    if found.count and found.within:
        sizes = [len(family) for family in found.families]
        lines.append(
            f"{_counted(len(sizes), 'family', 'families')}, the largest of {sizes[0]:,}. "
            f"Keeping one of each leaves {len(found.keep):,}."
        )
    elif found.count:
        count = len(np.unique(found.rows))
        lines.append(f"Originals in the first set: {count:,} of {found.sizes[0]:,}.")
    words = Counter(word for edit in found.edits for word in edit.split(", "))
    if found.near:
        listed = ", ".join(f"{word} {count:,}" for word, count in words.most_common())
        lines.append(f"{_counted(len(found.edits), 'pair')}, by edit: {listed}.")
    for one in found.sets[found.within :]:
        if one.skipped:
            lines.append(f"Skipped {_counted(len(one.skipped), 'unreadable file')} in {one.label}.")
    return lines


def as_dict(found: Copies) -> dict[str, Any]:
    header, *rows = table(found)
    sets = [
        {"label": one.label, "size": len(one), "skipped": list(one.skipped)}
        for one in found.sets[found.within :]
    ]
    fields = {key: getattr(found, key) for key in ("count", "share", "exact", "near", "message")}
    fields |= {"sets": sets, "pairs": [dict(zip(header, row, strict=True)) for row in rows]}
    if found.within:
        fields["families"] = [[found.sets[0].names[k] for k in group] for group in found.families]
    return fields


def table(found: Copies) -> list[tuple[Any, ...]]:
    """A header, and a row for each pair."""
    x, y = found.sets
    columns: dict[str, Any] = {
        "original": [x.names[k] for k in found.rows.tolist()],
        "copy": [y.names[k] for k in found.columns.tolist()],
        "similarity": found.similarities.round(3).tolist(),
        "edit": found.edits,
    }
    if found.within:
        numbers = np.zeros(len(x), int)
        for number, family in enumerate(found.families, 1):
            numbers[family] = number
        columns["family"] = numbers[found.columns].tolist()
    return [tuple(columns), *zip(*columns.values(), strict=True)]


def save_pairs(found: Copies, path: StrPath) -> None:
    from .spreadsheets import save_csv

    # A comma between edits would shift the columns for awk.
    rows = [(*row[:3], row[3].replace(", ", "+"), *row[4:]) for row in table(found)]
    save_csv(path, rows, *found.sets[0].paths, *found.sets[1].paths)


def save_report(found: Copies, path: StrPath) -> None:
    from .pages import save_page

    def pairs(places: np.ndarray) -> list[tuple[float, str, _Member, _Member]]:
        return [
            (
                found.similarities[k],
                found.edits[k],
                _member(found, 0, found.rows[k]),
                _member(found, 1, found.columns[k]),
            )
            for k in places
        ]

    best = np.sort(np.unique(found.columns, return_index=True)[1])  # on which the count rests
    identical = np.array(found.edits, object)[best] == "identical"
    edited = best[~identical]
    doubtful = edited[found.similarities[edited] < 0.9][::-1][:_SHOWN]
    largest = [group for group in found.families if len(group) > 2] if found.within else []
    save_page(
        path,
        "copies.html",
        *found.sets[0].paths,
        *found.sets[1].paths,
        found=found,
        details=details(found),
        clearest=pairs(np.setdiff1d(edited, doubtful)[:_SHOWN]),
        doubtful=pairs(doubtful),
        identical=pairs(best[identical][: _SHOWN // 2]),
        families=[
            (len(group), [_member(found, 0, k) for k in group[:_OF_A_FAMILY]])
            for group in largest[:_FAMILIES]
        ],
    )


def _member(found: Copies, side: int, index: int) -> _Member:
    """A member's name, and its picture in the proportions that it had before it was read."""
    from PIL import Image

    members = found.sets[side]
    if members.image_shape is None:
        return _Member(members.names[index], None)
    pixels = np.rint(members[index] * (255 / members.divisor)).clip(0, 255).astype(np.uint8)
    if members.originals is not None:
        size = np.array([members.originals[index][name] for name in ("width", "height")])
        size = np.ceil(size * min(1, max(members.image_shape) / size.max())).astype(int)
        pixels = np.asarray(Image.fromarray(pixels).resize(tuple(size)))
    return _Member(members.names[index], pixels)


def _counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def _percent(share: float) -> str:
    return f"{100 * share:.3g}%" if share >= 1e-4 else "under 0.01%"
