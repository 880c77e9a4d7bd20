"""Decoding all the images of a listing into one array, on several threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..errors import InputError
from ..terminal import Progress
from .decoding import decode
from .listing import UNSUPPORTED, Fetch, Listing, suffix
from .options import Options
from .pixels import fit, size_mismatch
from .sets import PointSet, from_pixels
from .storage import Store

_BATCH_IMAGES = 256
_BATCH_PIXELS = 1 << 20
_BATCH_BYTES = 1 << 22
_PIXELS_IN_FLIGHT = 100_000_000  # across all threads, each of which holds a few copies
_SMALL_IMAGE = 64 * 64

Entry = tuple[int, int, Fetch]


@dataclass
class _Decoded:
    places: list[int] = field(default_factory=list)
    images: list[np.ndarray] = field(default_factory=list)
    failures: list[tuple[int, Exception]] = field(default_factory=list)
    shapes: set[tuple[int, ...]] = field(default_factory=set)  # before resizing


def decode_listing(listing: Listing, options: Options) -> PointSet:
    names, label = listing.names, listing.label
    store: Store | None = None
    first, resized = "", False
    dropped: list[int] = []
    with (
        Progress(f"Reading {label}", len(names)) as progress,
        closing(_decode_all(listing, options.shape)) as batches,
    ):
        for batch in batches:
            for place, error in batch.failures:
                if not options.skip_unreadable:
                    raise unreadable(listing.describe(names[place]), names[place], error) from error
                dropped.append(place)
            if batch.images:
                if store is None:
                    first = listing.describe(names[batch.places[0]])
                    shape = (len(names), *batch.images[0].shape)
                    store = Store(shape, np.uint8, options.budget, label)
                if batch.shapes != {store.array.shape[1:]}:
                    resized = True
                    _check_sizes(batch, listing, first, store.array.shape[1:])
                store.scatter(batch.places, np.array(batch.images))
            progress.advance(len(batch.places) + len(batch.failures))
    if store is None:
        raise InputError(
            f"None of the {len(names)} images of {label} is readable. "
            "Leave out --skip-unreadable (skip_unreadable= in Python) to see why."
        )
    dropped.sort()
    skipped = [names[place] for place in dropped]
    if dropped:
        gone = set(dropped)
        names = [name for place, name in enumerate(names) if place not in gone]
    return from_pixels(store.without(dropped), label, names, listing.ignored, skipped, resized)


def unreadable(description: str, name: str, error: Exception) -> InputError:
    reason = (getattr(error, "strerror", None) or str(error) or type(error).__name__).rstrip(".")
    remedy = "Convert it to PNG" if suffix(name) in UNSUPPORTED else "Replace or remove it"
    return InputError(
        f"Cannot read {description}: {reason}. {remedy}, or pass over such files with "
        "--skip-unreadable (skip_unreadable=True in Python)."
    )


def _check_sizes(batch: _Decoded, listing: Listing, first: str, shape: tuple[int, ...]) -> None:
    for place, image in zip(batch.places, batch.images, strict=True):
        if image.shape != shape:
            raise size_mismatch(first, shape, listing.describe(listing.names[place]), image.shape)


def _decode_all(listing: Listing, shape: tuple[int, int] | None) -> Any:
    """Yield decoded batches in order. The first readable image sets the size of the others."""
    stop = threading.Event()

    def decode_batch(entries: list[Entry]) -> _Decoded:
        batch = _Decoded()
        for place, _, fetch in entries:
            if stop.is_set():
                break
            try:
                content = fetch()
                image = decode(content) if isinstance(content, bytes) else content
            except MemoryError:
                raise
            except Exception as error:
                batch.failures.append((place, error))
                continue
            batch.shapes.add(image.shape)
            if shape is not None and image.shape[:2] != shape:
                image = np.ascontiguousarray(fit(image, shape))
            batch.places.append(place)
            batch.images.append(image)
            if shape is None and len(batch.shapes) > 1:
                break  # the caller is about to refuse the set
        return batch

    entries = iter(listing.entries)
    for entry in entries:
        yield (probe := decode_batch([entry]))
        if probe.images:
            break
    else:
        return
    height, width, _ = probe.shapes.pop()
    pixels = max(height * width, probe.images[0].size // 3)
    per_batch = max(1, min(_BATCH_IMAGES, _BATCH_PIXELS // pixels))
    batches = _batched(entries, per_batch)
    threads = _thread_count(pixels) if listing.parallel and len(listing.names) > per_batch else 1
    try:
        yield from (
            _map(decode_batch, batches, threads) if threads > 1 else map(decode_batch, batches)
        )
    finally:
        stop.set()


def _thread_count(pixels: int) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    # On small images a fair share of the work holds the interpreter's lock.
    useful = 4 if pixels <= _SMALL_IMAGE else 16
    return min(cores or 1, useful, _PIXELS_IN_FLIGHT // pixels)


def _batched(entries: Iterable[Entry], count: int) -> Iterator[list[Entry]]:
    batch, held = [], 0
    for entry in entries:
        batch.append(entry)
        held += entry[1]
        if len(batch) == count or held > _BATCH_BYTES:
            yield batch
            batch, held = [], 0
    if batch:
        yield batch


def _map(
    job: Callable[[list[Entry]], _Decoded], batches: Iterable[list[Entry]], threads: int
) -> Iterator[_Decoded]:
    """Like `Executor.map`, which would read all of its input ahead."""
    from concurrent.futures import Future, ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads, "qwd-decode")
    running: deque[Future[_Decoded]] = deque()
    try:
        for batch in batches:
            running.append(pool.submit(job, batch))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        # After Ctrl-C or an error, nobody should wait for a batch to finish.
        pool.shutdown(wait=not running, cancel_futures=True)
