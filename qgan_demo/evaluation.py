"""FID and IS of a run, or of any set of images."""

import contextlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import qwd
from qwd.errors import InputError
from qwd.files import atomic_write

from .metrics import frechet_distance, inception_score
from .sampling import sample
from .training.config import INCEPTION, SAMPLE_SIZES, SEEDS, check_setting
from .training.run import Run, is_run
from .training.sets import Pixels, check_same_size, digest, read_pixels, shuffled


@dataclass(frozen=True)
class Evaluation:
    """Scores that compare only with others of the same `weights`, `n` and `m`."""

    fid: float
    inception_score: float | None  # None if the features come from a plain function
    weights: str
    n: int  # generated images
    m: int  # real images


class Judge:
    """Scores images against `count` of the `real` ones, always the same."""

    def __init__(self, real: Pixels, count: int, features: Any, device: str = "auto") -> None:
        self._extract = qwd.feature_extractor(features, device=device)
        self._classifies = isinstance(features, str)
        self.real = real[shuffled(len(real))[:count]]
        self._reference: np.ndarray | None = None

    def __call__(self, images: Pixels) -> Evaluation:
        if self._reference is None:
            self._reference = self._cached() if self._classifies else self._extract(self.real)
        features = self._extract(images)
        score = inception_score(self._extract.logits(features)) if self._classifies else None
        fid = frechet_distance(features, self._reference)
        return Evaluation(fid, score, self._extract.name, len(images), len(self.real))

    def _cached(self) -> np.ndarray:
        # One image's features stand for the weights, the precision and the preprocessing.
        key = f"{digest(self._extract(self.real[:1]))[:24]}-{digest(self.real)[:24]}"
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        path = cache / "qwd" / "features" / f"{key}.npy"
        with contextlib.suppress(OSError, ValueError, EOFError):
            return np.load(path)
        features = self._extract(self.real)
        with contextlib.suppress(OSError, InputError):  # a read-only home costs only time
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(path) as file:
                np.save(file, features)
        return features


def evaluate(
    generated: Any,
    real: Any = None,
    *,
    count: int = 1000,
    real_count: int = 2000,
    features: Any = INCEPTION,
    size: Any = None,
    seed: int = 0,
    reading: Mapping[str, Any] | None = None,
    device: str = "auto",
) -> Evaluation:
    """FID and IS of `count` images from a run's folder or a set, against `real_count` real ones.

    For a run, `real` defaults to its own data. `features` is a timm name or a function.

    >>> images = qwd.house_numbers(16)
    >>> round(evaluate(images, images, features=lambda batch: batch.mean((1, 2))).fid, 6)
    0.0
    """
    check_setting("count", count, int, SAMPLE_SIZES)
    check_setting("real_count", real_count, int, SAMPLE_SIZES)
    check_setting("seed", seed, int, SEEDS)
    reading = reading or {}
    # Other programs, too, leave a config.json beside their images.
    if is_run(generated) and Path(generated, "log.jsonl").exists():
        run = Run.open(generated)
        if size is not None:
            raise InputError(f"Leave out the size: the run's is {run.config.size} pixels.")
        if real is None:
            reference = run.origin.read_again(None, run.config.size, **reading)
        else:
            reference = read_pixels(real, run.config.size, **reading)
        judge = Judge(_enough(reference), real_count, features, device)
        return judge(sample(generated, count, seed=seed, device=device))

    images = _enough(np.asarray(qwd.load_images(generated, size=size, **reading)))
    if real is None:
        raise InputError("That is a set of images, not a run. Give the real images as well.")
    reference = _enough(read_pixels(real, size, **reading))
    check_same_size(images, reference)
    return Judge(reference, real_count, features, device)(
        images[shuffled(len(images), seed)[:count]]
    )


def _enough(images: Pixels) -> Pixels:
    if len(images) < 2:
        raise InputError("FID needs at least two images in each set.")
    return images
