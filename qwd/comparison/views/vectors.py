"""Views in which a member of a set is one point: a whole image, or its description."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement

import numpy as np

from ...solver import distances_between, least_cost
from ..batches import Batch, Distances, all_pairs, on_all_cores

Block = tuple[int, int, np.ndarray]  # two batches, and the costs between them

_LARGEST_BATCH = 500
_MOST_VALUES = 1 << 25  # of a batch, which bounds the time for large images
_LEAST_FOR_THREADS = 200  # members of a batch; smaller solves queue for the interpreter's lock


def vector_distances(of_x: Sequence[Batch], of_y: Sequence[Batch], unit: float) -> Distances:
    """Distances between batches whose members are a length of `unit` times their norm apart."""
    size = min(len(of_x[0]), _LARGEST_BATCH, max(1, _MOST_VALUES // of_x[0].array[0].size))
    ones = np.ones(size, np.int64)

    def solve(block: Block) -> tuple[int, int, float]:
        return *block[:2], least_cost(block[2], ones, ones)

    blocks = _blocks(of_x, of_y, size, unit)
    solved = on_all_cores(solve, blocks) if size >= _LEAST_FOR_THREADS else map(solve, blocks)
    return Distances(all_pairs(len(of_x) + len(of_y), solved), size)


def _blocks(
    of_x: Sequence[Batch], of_y: Sequence[Batch], size: int, unit: float
) -> Iterator[Block]:
    """Every two batches' costs. A batch meets all the later ones of a set in one product."""
    members = [np.sort(batch.members[:size]) for batch in (*of_x, *of_y)]
    sets = (of_x[0].array, range(len(of_x))), (of_y[0].array, range(len(of_x), len(members)))
    for (x, firsts), (y, seconds) in combinations_with_replacement(sets, 2):
        between = distances_between(x, y, unit)
        for i in firsts:
            if later := [j for j in seconds if j > i]:
                columns = np.sort(np.concatenate([members[j] for j in later]))
                costs = between.take(members[i], columns).dense()
                for j in later:
                    yield i, j, costs.take(columns.searchsorted(members[j]), axis=1)
