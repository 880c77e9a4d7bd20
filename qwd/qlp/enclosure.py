"""A polytope in R⁴ that is cut down one half-space at a time, with no rounding."""

from collections.abc import Iterable
from itertools import product

from flint import fmpq

from .numbers import Number, rational, squared_norm

Point = tuple[fmpq, ...]


class Enclosure:
    """The box from 0 to `corner`, and then its cuts, by the double description method.

    Each vertex carries the set of planes through it as a bit mask, so a flat polytope needs no
    special care.

    >>> square = Enclosure([2, 1, 0, 0])
    >>> square.cut([1, 1, 0, 0], 2)
    >>> square.farthest()
    (2, 0, 0, 0)
    """

    def __init__(self, corner: Iterable[Number]) -> None:
        sides = [(fmpq(0), rational(width)) for width in corner]
        self.vertices: dict[Point, int] = {
            vertex: sum(
                1 << (2 * j + k) for j in range(4) for k in (0, 1) if vertex[j] == sides[j][k]
            )
            for vertex in product(*sides)
        }
        self._planes = 8

    def farthest(self) -> Point:
        """A norm peaks at a vertex."""
        return max(self.vertices, key=squared_norm)

    def cut(self, normal: Iterable[Number], bound: Number) -> None:
        """Keep the points w with normal · w ≤ bound."""
        u, plane = [rational(part) for part in normal], 1 << self._planes
        excess = {
            vertex: sum(a * b for a, b in zip(u, vertex, strict=True)) - rational(bound)
            for vertex in self.vertices
        }
        sides = [(vertex, mask, excess[vertex]) for vertex, mask in self.vertices.items()]
        kept = {v: mask | (0 if over else plane) for v, mask, over in sides if over <= 0}
        inside = [side for side in sides if side[2] < 0]
        for outer, outer_mask, over in (side for side in sides if side[2] > 0):
            for inner, inner_mask, under in inside:
                if self._is_edge(shared := outer_mask & inner_mask):
                    t = under / (under - over)
                    crossing = tuple(a + t * (b - a) for a, b in zip(inner, outer, strict=True))
                    kept[crossing] = shared | plane
        self.vertices, self._planes = kept, self._planes + 1

    def _is_edge(self, planes: int) -> bool:
        if planes.bit_count() < 3:
            return False
        return sum(mask & planes == planes for mask in self.vertices.values()) == 2
