"""The cheapest few entries of each row of a tile of costs."""

import math

import numpy as np

from .jit import helper, kernel


@helper
def _partition(
    values: np.ndarray, ids: np.ndarray, low: int, high: int, pivot: float, inclusive: bool
) -> int:
    """Move the values below the pivot to the front, without branching on them."""
    for k in range(low, high):
        value, label = values[np.uint32(k)], ids[np.uint32(k)]
        front = np.uint32(low)
        values[np.uint32(k)], ids[np.uint32(k)] = values[front], ids[front]
        values[front], ids[front] = value, label
        low += (value < pivot) | (inclusive & (value == pivot))
    return low


@helper
def _keep_smallest(values: np.ndarray, ids: np.ndarray, size: int, count: int) -> None:
    """Quickselect: bring the `count` smallest of the first `size` values to the front."""
    low, high = 0, size
    while low < count < high:
        a, b, c = values[low], values[(low + high) // 2], values[high - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        split = _partition(values, ids, low, high, pivot, False)
        if split == low:  # the pivot is the least value: set all its equals aside at once
            low = _partition(values, ids, low, high, pivot, True)
        elif split <= count:
            low = split
        else:
            high = split


@kernel
def cheapest(
    tile: np.ndarray,
    unit: float,
    offsets: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    costs: np.ndarray,
) -> None:
    """Fill `columns` and `costs` with each row's entries of least cost - offset.

    A cost is unit · √entry, or the entry itself if `unit` is 0. One vectorised pass takes the
    minimum of each of many buckets; the k best entries then lie in the k best buckets.
    """
    width, count = tile.shape[1], columns.shape[1]
    buckets = min(width, 16 * max(count // 4 + 1, int(math.sqrt(count * width)) // 16))
    reduced, minima = np.empty(width), np.empty(buckets)
    values, ids = np.empty(width + 1), np.empty(width + 1, np.int32)
    best_buckets = np.empty(count, np.int32)
    for r in range(len(tile)):
        line = tile[r]
        if unit:
            for j in range(width):
                reduced[j] = math.sqrt(line[j]) * unit - offsets[j]
        else:
            for j in range(width):
                reduced[j] = line[j] - offsets[j]
        for b in range(buckets):
            minima[b] = reduced[b]
        for start in range(buckets, width, buckets):
            part = reduced[start : start + buckets]
            for b in range(len(part)):
                minima[b] = part[b] if part[b] < minima[b] else minima[b]

        bucket = rows[r] * 7919 % buckets  # rows break ties differently, so that columns share them
        for b in range(buckets):
            values[b], ids[b] = minima[bucket], bucket
            bucket = bucket + 1 if bucket + 1 < buckets else 0
        _keep_smallest(values, ids, buckets, count)
        limit = -math.inf
        for k in range(count):
            best_buckets[k], limit = ids[k], max(limit, values[k])

        size = 0
        for k in range(count):
            for j in range(best_buckets[k], width, buckets):
                value = reduced[np.uint32(j)]
                values[np.uint32(size)], ids[np.uint32(size)] = value, j
                size += value <= limit
        _keep_smallest(values, ids, size, count)
        for k in range(count):
            columns[r, k] = ids[k]
            costs[r, k] = math.sqrt(line[ids[k]]) * unit if unit else line[ids[k]]
