"""A reference that is read and described once, and then judges any number of candidates."""

import operator
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..copies import Gallery
from ..distances import solve_sets
from ..errors import InputError
from ..features import digest, feature_extractor, frechet_distance
from ..features.texture import describe_texture
from ..features.working import SIDE
from ..images import ImageSet, Reading, Size, load_points
from ..runtime.terminal import Stages
from ..solver import Resources, transport_points
from .batches import FEWEST, Batch
from .findings.difference import Difference
from .findings.kinds import lacking_classes, lacking_clusters
from .findings.traits import lost_variety, pervasive, trait_differences
from .pairing import Pairing
from .result import Comparison, Matching, Measures
from .samples import Sample
from .statistics.copying import TestedCopies, judge_copies
from .statistics.neighbours import Balls
from .statistics.score import measure_score
from .views.clouds import PATCH_SIDE

Features = str | Callable[[Any], Any] | None

VIEWS = ("shape", "features", "pixels", "colours", "patches")  # that can give the score
_MOST_MATCHED = 2000  # members of each set, for the galleries
_WORKING_BYTES = 300_000_000  # Numba, SciPy, and blocks of images with their descriptions
_BYTES_A_MEMBER = 6000  # its descriptions and tables


class Reference:
    """Real images, ready to judge many candidates: checkpoints, say, in a training loop.

    It keeps its own copy of the images, so the caller may refill its arrays.

    Args:
        x: the real set, held out from training if possible. Anything that `distance` takes.
        train: the generator's training set, in which copies are sought too.
        features: "dinov2", a timm model's name, or a function from uint8 (N, H, W, 3) to (N, d).
            The score is then taken in its features. A named network's are cached on disk.
        rank_by: the view that gives the score: "shape", "features", "pixels", "colours" or
            "patches". By default "features" if given, else "shape", or "pixels" for vectors.
        seed: fixes every random choice.
        size: as for `load_images`, like `value_range`, `layout`, `skip_unreadable` and `clip`.
        device: as for `distance`, like `memory` and `client`. The network runs there too.

    >>> from qwd import house_numbers
    >>> real, other = house_numbers(200, size=16), house_numbers(200, size=16, seed=1)
    >>> reference = Reference(real)
    >>> sorted(reference.scores(other))
    ['coverage', 'precision', 'score', 'standard_error']
    >>> reference.scores(other)["score"] < reference.scores(other[:, ::-1] // 8)["score"]
    True
    """

    def __init__(
        self,
        x: Any,
        *,
        train: Any = None,
        features: Features = None,
        rank_by: str | None = None,
        seed: int = 0,
        size: Size | None = None,
        value_range: tuple[float, float] | None = None,
        layout: str | None = None,
        skip_unreadable: bool = False,
        clip: bool = False,
        device: str = "auto",
        memory: int | str | None = None,
        client: Any = None,
    ) -> None:
        self._resources, self._seed = Resources.checked(device, memory, client), checked_seed(seed)
        self._reading = asdict(Reading(size, value_range, layout, skip_unreadable, clip))
        if rank_by is not None and rank_by not in VIEWS:
            raise InputError(f"rank_by must be one of {', '.join(VIEWS)}, not {rank_by!r}.")
        if rank_by == "features" and features is None:
            raise InputError("Ranking by features needs a network: add --features dinov2.")
        self._rank_by = rank_by
        # The network comes first, so that a wrong name costs no wait.
        self._extractor = None if features is None else feature_extractor(features, device=device)
        self._sample = Sample(self.read(x, "reference"), self._seed, True, self._extractor)
        self._train = None if train is None else self.read(train, "training set")
        self._balls: dict[str, Balls] = {}

    def scores(self, y: Any) -> dict[str, float]:
        """The `score`, `standard_error`, `precision` and `coverage` of `y`, for any logger.

        With `features`, also the `frechet_distance`. These are the figures of `compare`, without
        the time that its tests and its search for copies take. Each set needs 16 members.
        """
        pairing = self._pair(self.read(y))
        if len(smaller := min(pairing.samples, key=len)) < FEWEST:
            label = smaller.found.label
            raise InputError(f"A score needs {FEWEST} members, but {label} has {len(smaller)}.")
        return self._measure(pairing).figures()

    def compare(self, y: Any) -> Comparison:
        """The whole comparison of `y` with this reference, as `qwd.compare` gives it."""
        return self.judge(self.read(y))

    def read(self, source: Any, label: str = "candidate") -> ImageSet:
        """Read a set for `judge`, into memory or a temporary file of its own."""
        room = self._resources.room_for_pixels()
        reading = {**self._reading, "memory": room, "patch": SIDE, "own": True}
        (found,) = load_points(source, labels=[label], **reading)
        if found.image_shape is None and (self._extractor or self._rank_by not in (None, "pixels")):
            needy = "features need" if self._extractor else f"The view {self._rank_by} needs"
            raise InputError(f"{needy} images, but {found.label} holds vectors.")
        if self._rank_by == "patches" and min(found.image_shape or ()) < PATCH_SIDE:
            raise InputError(f"The images of {found.label} are too small for 3x3 patches.")
        return found

    def judge(self, y: ImageSet) -> Comparison:
        """`compare`, for a set that `read` returned."""
        with Stages(""):
            return self._judge(y)

    def _judge(self, y: ImageSet) -> Comparison:
        pairing, x = self._pair(y), self._sample.found
        if self._resources.memory is not None:
            held = _BYTES_A_MEMBER * (len(pairing.x) + len(pairing.y))
            self._resources.require(_WORKING_BYTES + held, "This comparison")
        transport = solve_sets(*pairing.aligned, resources=self._resources)
        result = Comparison(
            sets=(x, y),
            transport=transport,
            matching=Matching(transport, (np.arange(len(x)), np.arange(len(y))), "pixels"),
            copies=self._copies(y),
            train=self._train,
            seed=self._seed,
            features=self._extractor.name if self._extractor else None,
            reference_digest=self._digest,
        )
        if min(len(x), len(y)) < FEWEST:
            return result
        measures, space = self._measure(pairing), self._space(pairing)
        views = pairing.tests(space)
        different = any(view.different for view in views.values())
        return replace(
            result,
            measures=measures,
            views=views,
            differences=self._differences(pairing, measures) if different else (),
            matching=result.matching if space == "pixels" else self._matching(pairing, space),
            unresized=pairing.unresized,
        )

    def _pair(self, y: ImageSet) -> Pairing:
        sample = Sample(y, self._seed, False, self._extractor)
        return Pairing(self._sample, sample, self._seed, self._resources)

    def _space(self, pairing: Pairing) -> str:
        """The view that ranks if it makes a point of each image, and else the default one."""
        if self._rank_by in ("shape", "pixels"):
            return self._rank_by
        return "features" if self._extractor else "shape" if pairing.image_shape else "pixels"

    def _measure(self, pairing: Pairing) -> Measures:
        space = self._space(pairing)
        view = self._rank_by or space
        score = measure_score(*pairing.samples, partial(pairing.distances, view))
        x, y = pairing.points(space)
        key = f"{space} {x.array.dtype} {x.array.shape}"  # a candidate of floats converts pixels
        if key not in self._balls:
            self._balls[key] = Balls(x.points(), self._resources)
        balls, frechet = self._balls[key], None
        if self._extractor:
            frechet = frechet_distance(*(sample.features for sample in pairing.samples))
        return Measures(view, score, balls.shares(y.points()), balls.expected(len(y)), frechet)

    def _copies(self, y: ImageSet) -> TestedCopies:
        """Those of the training set, unless the candidate copies the reference instead."""
        gallery, found = Gallery(y), []
        for x in self._galleries:
            found.append(judge_copies(x, gallery, self._seed, self._resources))
            if found[-1].excessive:
                return found[-1]
        return found[0]

    @cached_property
    def _galleries(self) -> list[Gallery]:
        return [Gallery(found) for found in (self._train, self._sample.found) if found is not None]

    @cached_property
    def _digest(self) -> str:
        return digest(self._sample.found.members)

    def _matching(self, pairing: Pairing, space: str) -> Matching:
        places = [np.sort(sample.order[:_MOST_MATCHED]) for sample in pairing.samples]
        x, y = map(Batch.points, map(Batch.at, pairing.points(space), places))
        members = tuple(s.members[part] for s, part in zip(pairing.samples, places, strict=True))
        return Matching(transport_points(x, y), members, space)

    def _differences(self, pairing: Pairing, measures: Measures) -> tuple[Difference, ...]:
        found = list(lost_variety(measures.score))
        if not pairing.image_shape:
            return tuple(found)
        x, y = pairing.samples
        found += trait_differences(x, y, pairing.unresized)
        points = np.vstack(
            [b.array for b in pairing.points("features" if x.extractor else "shape")]
        )
        textures = np.vstack([sample.described(describe_texture) for sample in (x, y)])
        classes = lacking_classes(x, y, np.hstack([points, textures]))
        # Where most images are flawed, every cluster is missing, and that says nothing.
        flawed = measures.shares.precision < 2 / 3 * measures.expected.precision
        if not (classes or flawed or any(map(pervasive, found))):
            found += lacking_clusters(x, y, points, self._seed)
        return (*classes, *found)


def checked_seed(seed: Any) -> int:
    if not hasattr(seed, "__index__") or operator.index(seed) < 0:
        raise InputError(f"seed must be a whole number, 0 or more, not {seed!r}.")
    return int(seed)
