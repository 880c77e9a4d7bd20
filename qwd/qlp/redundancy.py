"""Rows of A that depend on the others, but for their rounding."""

import numpy as np

from .data import Entries
from .matrix import Matrix
from .numbers import ROUNDING, Array, rationals
from .scaling import scaled

_REFINEMENTS = 3


def restore_dependence(A: Entries) -> Matrix:
    """A in rationals, with each such row replaced by the combination that it is a rounding of.

    Taken literally, the rounding error of a redundant row is a constraint of its own, which can
    move the optimum by any amount.
    """
    from scipy.linalg import cho_solve, lapack

    matrix, row_scale, _ = scaled(A.floats)
    rows = matrix.to_scipy().tocsr()
    gram = (rows @ rows.T).toarray()
    factor, order, rank, _ = lapack.dpstrf(gram, tol=1e-13 * gram.max())
    kept, others = order[:rank] - 1, order[rank:] - 1
    basis, replacements = (factor[:rank, :rank], False), {}
    for row in others[gram[others, others] > 0]:
        weights = np.eye(1, len(gram), row)[0]  # to become a combination of rows that vanishes
        for _ in range(_REFINEMENTS):  # the Gram matrix alone gives half of the digits
            weights[kept] -= cho_solve(basis, (rows @ (weights @ rows))[kept])
        weights[np.abs(weights) < ROUNDING * np.abs(weights).sum()] = 0
        if (np.abs(weights @ rows) <= ROUNDING * np.abs(weights) @ abs(rows)).all():
            weights[row] = 0
            replacements[row] = A.rationals.T @ rationals(-weights * row_scale / row_scale[row])
    return _with_rows(A.rationals, replacements) if replacements else A.rationals


def _with_rows(matrix: Matrix, replacements: dict[int, Array]) -> Matrix:
    changed = np.array(list(replacements))
    new = Matrix.from_dense(np.array(list(replacements.values())))
    old = ~np.isin(matrix.rows, changed)
    rows = np.append(matrix.rows[old], changed[new.rows])
    columns = np.append(matrix.columns[old], new.columns)
    values, order = np.append(matrix.values[old], new.values), np.argsort(columns, kind="stable")
    return Matrix(matrix.shape, rows[order], columns[order], values[order])
