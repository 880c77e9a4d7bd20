"""Sets whose images belong to named domains. This module does not need torch."""

import os
import tarfile
import zipfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any
from unicodedata import normalize

import numpy as np

import qwd
from qwd.errors import InputError
from qwd.images.listing import is_hidden

_BUILT_IN, _BUILT_IN_COUNT = ("brick", "enamel", "plaster"), 1024
_FEWEST, _MOST_DOMAINS = 4, 64


def load_domains(
    data: Any, size: int, chosen: Sequence[str] = (), **options: Any
) -> tuple["qwd.ImageSet", dict[str, int]]:
    """The images, one domain after another, and how many each domain has.

    `data` is a folder or an archive with a folder for each domain, a mapping from domains to
    sets, or None for styles of house number. All domains are taken unless some are `chosen`.
    """
    if data is None:
        styles = chosen or _BUILT_IN
        data = {name: qwd.house_numbers(_BUILT_IN_COUNT, size=size, style=name) for name in styles}
    read = _from_mapping if isinstance(data, Mapping) else _from_folders
    images, members = read(data, size, **options)
    known = list(members)
    chosen = [known[domain_index(known, name)] for name in chosen] or known
    counts = {name: len(members[name]) for name in sorted(chosen)}
    _check(counts, images.label)
    order = [index for name in counts for index in members[name]]
    left_out = len(images) - len(order)
    return replace(images, pixels=images.pixels[order], ignored=images.ignored + left_out), counts


def domain_index(domains: Sequence[str], name: str) -> int:
    # macOS spells the accents of a folder's name apart from their letters.
    wanted, *spelt = (normalize("NFC", str(text)) for text in (name, *domains))
    if wanted not in spelt:
        known = ", ".join(sorted(domains)[:_MOST_DOMAINS]) or "none"
        raise InputError(f"There is no domain {name!r}. The domains are: {known}.")
    return spelt.index(wanted)


def _from_mapping(
    data: Mapping[str, Any], size: int, **options: Any
) -> tuple["qwd.ImageSet", dict[str, list[int]]]:
    members: dict[str, list[int]] = {}
    parts = [np.empty((0, size, size, 3), np.uint8)]
    for name, source in data.items():
        start = sum(map(len, parts))
        try:
            parts.append(qwd.load_images(source, size=size, **options).pixels)
        except InputError as error:
            raise InputError(f"In the domain {name!r}: {error}") from None
        members[str(name)] = list(range(start, start + len(parts[-1])))
    return qwd.ImageSet(np.concatenate(parts), ()), members


def _from_folders(
    data: Any, size: int, **options: Any
) -> tuple["qwd.ImageSet", dict[str, list[int]]]:
    if not isinstance(data, str | os.PathLike):
        raise InputError("Images in memory have no folders. Give a mapping from domains to sets.")
    images, path = qwd.load_images(data, size=size, **options), Path(data)
    files = [PurePosixPath(name).parts for name in images.names]
    # Packing a folder puts its name in front of every member.
    wrapped = path.is_file() and len({parts[0] for parts in files}) == 1
    level = int(wrapped and any(len(parts) > 2 for parts in files))
    members: dict[str, list[int]] = defaultdict(list)
    for index, parts in enumerate(files):
        if len(parts) > level + 1:
            members[parts[level]].append(index)
    for name in _folders(path):
        folder = PurePosixPath(name)
        if len(parts := folder.parts) > level and not is_hidden(f"{folder}/"):
            members.setdefault(parts[level], [])
    return images, dict(members)


def _folders(path: Path) -> list[str]:
    """Folders without images leave no trace in a loaded set."""
    if path.is_dir():
        return [entry.name for entry in path.iterdir() if entry.is_dir()]
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return [entry.filename for entry in archive.infolist() if entry.is_dir()]
    if tarfile.is_tarfile(path):
        with tarfile.open(path) as packed:
            return [entry.name for entry in packed if entry.isdir()]
    return []


def _check(counts: Mapping[str, int], label: str) -> None:
    if not 2 <= len(counts) <= _MOST_DOMAINS:
        found = f"only the domain {next(iter(counts))!r}" if len(counts) == 1 else len(counts)
        raise InputError(
            f"Translation needs 2 to {_MOST_DOMAINS} domains, and found {found} in {label}. "
            "Give a folder or an archive with one folder of images for each domain."
        )
    for name, count in counts.items():
        if count < _FEWEST:
            fault = f"has only {count} images" if count else "is empty"
            raise InputError(
                f"The domain {name!r} in {label} {fault}. Each needs {_FEWEST} images, as some are "
                "held out. Add images, or name the other domains with --domains."
            )
