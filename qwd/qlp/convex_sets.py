"""Closed convex sets of quaternion vectors, in rationals. The inner product is Re(p*x)."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from ..errors import InputError
from ..quaternion import Quaternion
from .least_squares import nonnegative_least_squares
from .matrix import Matrix
from .numbers import Array, like
from .reading import read

MAX_ENTRIES = 1_000_000
MAX_RANK = 300


class ConvexSet(ABC):
    shape: tuple[int, ...]  # of a member, with the last axis of 4

    @abstractmethod
    def nearest(self, y: Array) -> Array:
        """The projection of y. Both are flat arrays of rationals."""

    @abstractmethod
    def real_functionals(self, y: Array) -> tuple[Array, Array]:
        """The conditions for a real p to have pᵀx ≤ pᵀy on the set, for y of shape (n, 4).

        Returns (cone, excess), of shapes (a, k) and (4, b, k), on a vector v whose first n entries
        are p. Part j obeys the inequality exactly when some v has cone v ≤ 0 and excess[j] v ≤ 0,
        and obeys it with room to spare when excess[j] v < 0.
        """


class Hull(ConvexSet):
    """The convex hull of `points` (K, ..., 4), plus any nonnegative multiples of `rays`."""

    def __init__(self, points: Any, rays: Any = None) -> None:
        self.points, self.shape = _members(points, "points")
        self.rays = self.points[:0] if rays is None else _members(rays, "rays", self.shape)[0]

    def nearest(self, y: Array) -> Array:
        # Asking for weights that sum to about 1 finds a multiple of those that sum to exactly 1.
        offsets = np.vstack([self.points - y, self.rays]).T
        is_point = like(y, np.arange(offsets.shape[1]) < len(self.points))
        target = like(y, np.arange(len(y) + 1) == len(y))
        weights = nonnegative_least_squares(np.vstack([offsets, is_point]), target)
        return y + Matrix.from_dense(offsets) @ weights / (is_point @ weights)

    def real_functionals(self, y: Array) -> tuple[Array, Array]:
        rays, points = (
            np.moveaxis(a.reshape(-1, *y.shape), -1, 0) for a in (self.rays, self.points)
        )
        return rays.reshape(-1, len(y)), points - y.T[:, None]


class Polyhedron(ConvexSet):
    """The x with Re(normals[k]* x) ≤ offsets[k] for each k; `normals` is (K, ..., 4)."""

    def __init__(self, normals: Any, offsets: Any) -> None:
        self.normals, self.shape = _members(normals, "normals")
        self.offsets = read(offsets, "offsets").rationals
        if self.offsets.shape != (len(self.normals),):
            raise InputError(
                f"offsets must have shape ({len(self.normals)},), one real number for each "
                f"normal, got {self.offsets.shape}."
            )

    def nearest(self, y: Array) -> Array:
        # Lawson and Hanson's reduction of a least-distance problem.
        normals = Matrix.from_dense(self.normals)
        excess = normals @ y - self.offsets
        target = like(y, np.arange(len(y) + 1) == len(y))
        weights = nonnegative_least_squares(np.vstack([self.normals.T, excess]), target)
        if excess @ weights == 1:
            raise InputError(
                f"The polyhedron is empty: its constraints {np.flatnonzero(weights).tolist()} "
                "contradict each other."
            )
        return y - normals.T @ weights / (1 - excess @ weights)

    def real_functionals(self, y: Array) -> tuple[Array, Array]:
        # v = (p, λ_0, ..., λ_3): part j of pᵀx is Σ λ_j normals · x, so at most λ_j · offsets.
        n, parts = len(y), like(y, np.eye(4))
        p = np.vstack([np.kron(like(y, np.eye(n)), part[:, None]) for part in parts])
        equations = np.hstack([-p, np.kron(parts, self.normals.T)])
        signs = -like(y, np.eye(equations.shape[1]))[n:]
        excess = np.hstack([-y.T, np.kron(parts, self.offsets[None])])
        return np.vstack([equations, -equations, signs]), excess[:, None]


class Box(ConvexSet):
    """The x with `lower` ≤ x ≤ `upper` in the componentwise order."""

    def __init__(self, lower: Any, upper: Any) -> None:
        low = read_point(lower, "lower")
        high = read_point(upper, "upper", low.shape)
        if (low > high).any():
            index = np.argwhere(low > high)[0].tolist()
            raise InputError(f"The box is empty: lower{index} is above upper{index}.")
        self.lower, self.upper, self.shape = low.ravel(), high.ravel(), low.shape

    def nearest(self, y: Array) -> Array:
        return np.minimum(np.maximum(y, self.lower), self.upper)

    def real_functionals(self, y: Array) -> tuple[Array, Array]:
        # v = (p, t) with t ≥ max(p, 0): part j of pᵀx is at most p · lower + t · (upper − lower).
        lower, upper = self.lower.reshape(y.shape), self.upper.reshape(y.shape)
        cone = like(y, np.kron([[1, -1], [0, -1]], np.eye(len(y))))
        return cone, np.hstack([(lower - y).T, (upper - lower).T])[:, None]


def read_point(values: Any, name: str, shape: tuple[int, ...] | None = None) -> Array:
    given = read(values.array if isinstance(values, Quaternion) else values, name)
    found = given.floats.shape
    if found[-1:] != (4,) or not given.floats.size or shape not in (None, found):
        raise InputError(f"{name} must have shape {shape or '(..., 4)'}, got {found}.")
    if given.floats.size > MAX_ENTRIES:
        raise InputError(f"{name} has over {MAX_ENTRIES:,} numbers, the limit for a convex set.")
    return given.rationals


def _members(
    values: Any, name: str, shape: tuple[int, ...] | None = None
) -> tuple[Array, tuple[int, ...]]:
    members = read_point(values, name)
    if members.ndim < 2 or shape not in (None, members.shape[1:]):
        wanted = ", ".join(map(str, shape or ("...", 4)))
        raise InputError(f"{name} must have shape (K, {wanted}), got {members.shape}.")
    if min(len(members), members[0].size) > MAX_RANK:
        raise InputError(
            f"{name} has {len(members)} members of {members[0].size} real numbers each. "
            f"One of the two must be at most {MAX_RANK}."
        )
    return members.reshape(len(members), -1), members.shape[1:]
