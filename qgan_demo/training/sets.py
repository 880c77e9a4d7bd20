"""Where a run's images come from, and which of them it never trains on."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

import qwd
from qwd.errors import InputError

from .domains import load_domains

Pixels = NDArray[np.uint8]

BUILT_IN_COUNT = 4096
_HELD_OUT, _FEWEST = 256, 8


@dataclass(frozen=True)
class Origin:
    """How to read a run's images again, and how to know them."""

    path: str | None  # None for the built-in set, and for images given in memory
    built_in: bool
    options: dict[str, Any]  # of qwd.load_images
    count: int
    digest: str
    note: str = ""  # what reading did to the files
    domains: dict[str, int] = field(default_factory=dict)  # their counts, in the images' order

    @classmethod
    def read(
        cls, data: Any, size: int, domains: Sequence[str] | None = None, **options: Any
    ) -> tuple[Self, Pixels]:
        """Read any set that qwd reads, or the built-in house numbers for None.

        With `domains`, the set is read by domain: the ones named, or else all.
        """
        counts: dict[str, int] = {}
        if domains is None:
            images = _load(data, size, **options)
        else:
            images, counts = load_domains(data, size, domains, **options)
        pixels = images.pixels
        if len(pixels) < _FEWEST:
            raise InputError(
                f"Training needs at least {_FEWEST} images, as some are held out; "
                f"found {len(pixels)}."
            )
        note = _note(images)
        origin = cls(None, data is None, options, len(pixels), digest(pixels), note, counts)
        return origin.moved_to(data), pixels

    def moved_to(self, data: Any) -> Self:
        is_path = isinstance(data, str | os.PathLike)
        return replace(self, path=str(Path(data).resolve())) if is_path else self

    def read_again(self, data: Any, size: int, **options: Any) -> Pixels:
        """The same images, from `data` if they have moved."""
        if data is None and self.path is None and not self.built_in:
            raise InputError("This run's images were given in memory. Give them again.")
        if data is None and self.path is not None and not Path(self.path).exists():
            raise FileNotFoundError(
                f"This run's images are no longer at {self.path}. Give their new place."
            )
        source, domains = self.path if data is None else data, list(self.domains) or None
        found, pixels = self.read(source, size, domains, **self.options | options)
        if (found.digest, found.domains) != (self.digest, self.domains):
            raise InputError(
                f"These {len(pixels)} images are not the {self.count} that the run was started "
                "on. Give the original images, or start a new run."
            )
        return pixels

    def split(self, pixels: Pixels) -> tuple[list[Pixels], list[Pixels]]:
        """The training images and the held-out ones of each domain. All runs share the split."""
        training, held_out = [], []
        parts = 4 if self.domains else 8  # translations are scored on the held-out images alone
        for images in np.split(pixels, np.cumsum([*self.domains.values()], dtype=int)[:-1]):
            order, held = shuffled(len(images)), min(_HELD_OUT, max(2, len(images) // parts))
            training.append(images[order[held:]])
            held_out.append(images[order[:held]])
        return training, held_out


def read_pixels(data: Any, size: Any, **options: Any) -> Pixels:
    return _load(data, size, **options).pixels


def _load(data: Any, size: Any, **options: Any) -> "qwd.ImageSet":
    if data is None:
        data = qwd.house_numbers(BUILT_IN_COUNT, size=size)
    return qwd.load_images(data, size=size, **options)


def _note(images: "qwd.ImageSet") -> str:
    facts = {
        "centre-cropped and resized": images.resized,
        f"other files ignored: {images.ignored}": images.ignored,
        f"unreadable files skipped: {len(images.skipped)}": images.skipped,
    }
    return "; ".join(fact for fact, holds in facts.items() if holds)


def digest(array: NDArray[Any]) -> str:
    return hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()


def shuffled(count: int, seed: int = 0) -> NDArray[np.intp]:
    """A permutation from the legacy generator, whose stream is the same in every NumPy."""
    return np.random.RandomState(seed).permutation(count)


def others(domains: Sequence[Pixels], target: int | None) -> Pixels:
    """The images of all domains but `target`, mixed."""
    images = np.concatenate([domain for index, domain in enumerate(domains) if index != target])
    return images[shuffled(len(images))]


def check_same_size(x: Pixels, y: Pixels) -> None:
    if x.shape[1:] != y.shape[1:]:
        raise InputError(
            f"The first set is {x.shape[2]}x{x.shape[1]} pixels and the second "
            f"{y.shape[2]}x{y.shape[1]}. Bring them to one size with --size."
        )
