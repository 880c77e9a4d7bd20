"""A reference and a candidate side by side, and what each view makes of them."""

from functools import cached_property

import numpy as np

from ..features.shape import describe_shape
from ..features.texture import describe_detail, describe_texture
from ..features.working import SIDE
from ..images import ImageSet, load_points
from ..solver import Resources
from .batches import BATCHES, Batch, Distances
from .findings.pipelines import same_sizes
from .samples import Describe, Sample, check_widths
from .statistics.permutation import View, judge_batches, judge_members
from .views import tables
from .views.clouds import PATCH_SIDE, colours, patches
from .views.histograms import histogram_distances
from .views.vectors import vector_distances

_MOST_TESTED_BATCHES = 16


class Pairing:
    """Two samples.

    Attributes:
        unresized: whether fine detail is taken from before the images were resized. Between sets
            of different original sizes, it would differ for that reason alone.
    """

    def __init__(self, x: Sample, y: Sample, seed: int, resources: Resources) -> None:
        self.x, self.y, self.seed, self.resources = x, y, seed, resources
        self.samples = x, y
        self.image_shape = x.found.image_shape and y.found.image_shape
        if not self.image_shape or x.found.image_shape != y.found.image_shape:
            _ = self.aligned  # refuses sets whose members have different shapes
        self.unresized = all(s.found.patches is not None and s.found.resized for s in self.samples)
        self.unresized &= same_sizes(x.found, y.found)

    @cached_property
    def aligned(self) -> tuple[ImageSet, ...]:
        """Both sets in one number type, which may take a copy."""
        return load_points(self.x.found, self.y.found, memory=self.resources.room_for_pixels())

    def points(self, view: str) -> list[Batch]:
        """Each sample in a `view` that makes a point of each member."""
        if view == "pixels":
            return [
                Batch(found.points, sample.members)
                for found, sample in zip(self.aligned, self.samples, strict=True)
            ]
        rows = [
            s.features if view == "features" else s.described(describe_shape) for s in self.samples
        ]
        check_widths(*rows)
        return [Batch(array, np.arange(len(array))) for array in rows]

    def distances(self, view: str, of_x: np.ndarray, of_y: np.ndarray) -> Distances:
        """Between all the batches that were dealt, those of x first."""
        cloud = {"colours": colours, "patches": patches}.get(view)
        if cloud:
            unresized = self.unresized and view == "patches"
            wholes = [Batch(s.pixels(unresized), s.members) for s in self.samples]
        else:
            wholes = self.points(view)
        x, y = (
            [whole.at(places) for places in dealt]
            for whole, dealt in zip(wholes, (of_x, of_y), strict=True)
        )
        if cloud:
            return histogram_distances(x + y, cloud, self.seed)
        return vector_distances(x, y, 1 / self.aligned[0].divisor if view == "pixels" else 1.0)

    def deal_for_tests(self) -> list[np.ndarray]:
        size = max(1, min(map(len, self.samples)) // BATCHES)
        return [sample.deal(size, _MOST_TESTED_BATCHES) for sample in self.samples]

    def tests(self, space: str) -> dict[str, View]:
        """Test every view that the sets have. Neighbourhoods are those of the view `space`."""
        names = ["pixels"]
        if self.image_shape:
            names += ["colours", "patches"] if min(self.image_shape) >= PATCH_SIDE else ["colours"]
        if self.x.extractor:
            names.append("features")
        of_x, of_y = self.deal_for_tests()
        measured = {name: self.distances(name, of_x, of_y) for name in names}
        of_batches = judge_batches(measured, len(of_x), len(of_y), self.seed)
        return of_batches | judge_members(self._tables(space), len(self.x), len(self.y), self.seed)

    def _tables(self, space: str) -> dict[str, np.ndarray]:
        x, y = (
            whole.at(s.order) for whole, s in zip(self.points(space), self.samples, strict=True)
        )
        near = {
            "neighbours": tables.neighbourhood_table(tables.landmark_distances(x, y, self.seed))
        }
        if not self.image_shape:
            return near
        texture = [self._pooled(describe_texture)]
        if self.unresized or max(self.image_shape) > SIDE:
            texture.append(self._pooled(describe_detail, self.unresized))
        return {
            "shape": tables.shape_table(self._pooled(describe_shape)),
            "texture": tables.texture_table(np.hstack(texture)),
            **near,
        }

    def _pooled(self, describe: Describe, unresized: bool = False) -> np.ndarray:
        return np.concatenate([s.described(describe, unresized)[s.order] for s in self.samples])
