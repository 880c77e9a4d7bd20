"""Merging equal points into one heavier point, and sharing its plan out again."""

from typing import NamedTuple

import numpy as np

from .euclidean import blocks
from .masses import north_west_corner

_LEAST_POINTS = 128
_LEAST_SAVING = 0.05


class Groups(NamedTuple):
    """The points of a set that the solver sees: one `leader` for all that are equal.

    Points without mass have no group, which `of_point` marks with -1.
    """

    leaders: np.ndarray
    masses: np.ndarray
    of_point: np.ndarray
    point_masses: np.ndarray

    @classmethod
    def singles(cls, masses: np.ndarray) -> "Groups":
        everyone = np.arange(len(masses))
        return cls(everyone, masses, everyone, masses)

    @classmethod
    def find(cls, masses: np.ndarray, points: np.ndarray | None) -> "Groups":
        twin = None if points is None or len(masses) < _LEAST_POINTS else _first_equal(points)
        if twin is None and np.count_nonzero(masses) == len(masses):
            return cls.singles(masses)
        twin = np.arange(len(masses)) if twin is None else twin
        totals = np.zeros_like(masses)
        np.add.at(totals, twin, masses)
        leaders = np.flatnonzero(totals)
        number = np.full(len(masses), -1)
        number[leaders] = np.arange(len(leaders))
        return cls(leaders, totals[leaders], number[twin], masses)

    def share_out(
        self, groups: np.ndarray, masses: np.ndarray
    ) -> tuple[np.ndarray | slice, np.ndarray, np.ndarray]:
        """Split a plan's entries among the members of their groups.

        Returns, for each new entry, the old entry, the member and the mass.
        """
        if self.leaders is self.of_point:
            return slice(None), groups, masses
        if len(self.leaders) == np.count_nonzero(self.of_point >= 0):
            return slice(None), self.leaders[groups], masses
        unmoved = self.masses.copy()
        np.subtract.at(unmoved, groups, masses)
        entries = np.argsort(np.append(groups, np.arange(len(unmoved))), kind="stable")
        members = np.argsort(self.of_point, kind="stable")
        poured = np.append(masses, unmoved)[entries]
        entry, member, shares = north_west_corner(poured, self.point_masses[members])
        moved = entries[entry] < len(groups)
        return entries[entry[moved]], members[member[moved]], shares[moved]


def _first_equal(points: np.ndarray) -> np.ndarray | None:
    """For each point the first that equals it, or None if too few repeat to matter."""
    count, depth = points.shape
    everyone = np.arange(count)
    factors = np.sin(np.arange(1, depth + 1) * 1e3)
    for columns in (slice(None, None, max(1, depth // 8) | 1), slice(None)):  # a glance, then all
        keys = np.empty(count)
        for part in blocks(points, everyone, max(1, 8 * len(factors[columns]) // depth)):
            keys[part] = np.einsum("ij,j->i", points[part, columns].astype(float), factors[columns])
        _, first, group = np.unique(keys, return_index=True, return_inverse=True)
        if len(first) > (1 - _LEAST_SAVING) * count:
            return None
    twin = first[group]
    for part in blocks(points, everyone, 16):  # equal keys are only a hint
        equal = (points[part] == points[twin[part]]).all(axis=1)
        twin[part] = np.where(equal, twin[part], everyone[part])
    return twin
