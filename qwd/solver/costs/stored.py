"""Costs that are held in memory."""

import numpy as np

from ...runtime.compiling import kernel, read_only
from ...runtime.threads import Tally
from .base import Costs


class StoredCosts(Costs):
    """A C-ordered matrix of entries, or with `flipped` its transpose."""

    nanoseconds = 1.0

    def __init__(self, matrix: np.ndarray, nonnegative: bool, flipped: bool = False) -> None:
        self._matrix, self.nonnegative, self._flipped = matrix, nonnegative, flipped
        self._view = matrix.T if flipped else matrix
        self.shape = self._view.shape

    @classmethod
    def keeping(cls, source: Costs, entries: np.ndarray, flipped: bool = False) -> "StoredCosts":
        """Some `entries` of another source."""
        stored = cls(entries, source.nonnegative, flipped)
        stored.unit, stored.root = source.unit, source.root
        return stored

    def dense(self, rows: np.ndarray, columns: np.ndarray, done: Tally) -> np.ndarray:
        if (len(rows), len(columns)) != self.shape:
            return self.pairs(rows[:, None], columns)
        copy = None if self.unit == 1 and not self.root else True
        return self.from_entries(np.array(self._view, float, order="C", copy=copy))

    def tile(self, rows: np.ndarray, columns: np.ndarray, out: np.ndarray) -> np.ndarray:
        unbroken = len(columns) == self.shape[1] and rows[-1] - rows[0] == len(rows) - 1
        if unbroken and not self._flipped:
            return self._matrix[rows[0] : rows[-1] + 1]
        _gather(read_only(self._matrix), rows, columns, self._flipped, out)
        return out

    def pairs(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self.from_entries(np.asarray(self._view[rows, columns], float))

    def transposed(self) -> "StoredCosts":
        return self.keeping(self, self._matrix, not self._flipped)


@kernel
def _gather(
    matrix: np.ndarray, rows: np.ndarray, columns: np.ndarray, flipped: bool, out: np.ndarray
) -> None:
    band = 16 if flipped else len(columns)  # a transpose keeps 16 rows of the matrix in cache
    for start in range(0, len(columns), band):
        for r in range(len(rows)):
            i = np.uint32(rows[r])
            for c in range(np.uint64(start), np.uint64(min(start + band, len(columns)))):
                j = np.uint32(columns[c])
                out[r, c] = matrix[j, i] if flipped else matrix[i, j]
