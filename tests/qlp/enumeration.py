"""Answers by listing vertices in Fractions. Nothing here comes from qwd."""

from fractions import Fraction
from itertools import combinations

import numpy as np


def fractions(values):
    return np.frompyfunc(Fraction, 1, 1)(np.array(values, dtype=object))


def eliminate(matrix, rhs):
    """One solution of matrix x = rhs (or None), and the rank."""
    rows, pivots = fractions(np.column_stack([matrix, rhs])), []
    for column in range(matrix.shape[1]):
        top = len(pivots)
        candidates = [i for i in range(top, len(rows)) if rows[i, column]]
        if candidates:
            pivot = rows[candidates[0]] / rows[candidates[0], column]
            rows[candidates[0]] = rows[top]
            rows -= np.outer(rows[:, column], pivot)
            rows[top] = pivot
            pivots.append(column)
    x = fractions([0] * matrix.shape[1])
    x[pivots] = rows[: len(pivots), -1]
    return (None if rows[len(pivots) :, -1].any() else x), len(pivots)


def vertices(G, h):
    """A point of each minimal face of G y ≤ h."""
    rank = eliminate(G, 0 * h)[1]
    tight = (list(rows) for rows in combinations(range(len(G)), rank))
    points = (eliminate(G[rows], h[rows])[0] for rows in tight)
    return [y for y in points if y is not None and (G @ y <= h).all()]


def real_optimum(A, r, C):
    """min Cᵀx subject to Ax = r and x ≥ 0, or None."""
    rank, costs = eliminate(A, 0 * r)[1], []
    for basis in map(list, combinations(range(A.shape[1]), rank)):
        x = eliminate(A[:, basis], r)[0]
        if x is not None and (x >= 0).all():
            costs.append(C[basis] @ x + Fraction(0))
    return min(costs, default=None)


def primal_parts(A, b, C):
    return [real_optimum(A, r, C) for r in b.T]


def has_ray(A, b, strict):
    """Whether some y has Aᵀy ≤ 0 and bᵀy > 0, in the strict or the weak reading."""
    rising = b.T if strict else b.sum(axis=1)[None]
    G = np.vstack([A.T, -b.T, -rising])
    return bool(vertices(G, fractions([0] * (len(G) - len(rising)) + [-1] * len(rising))))


def dual_vertices(A, b, C):
    """bᵀy at the vertices of the paper's dual, or None if that is unbounded."""
    if has_ray(A, b, strict=False):
        return None
    return [y @ b for y in vertices(np.vstack([A.T, -b.T]), np.append(C, [0] * 4))]


def norm(parts):
    return float(sum(part**2 for part in parts)) ** 0.5
