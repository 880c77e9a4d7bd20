"""Scores of a run, or of any set of images."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import qwd
from qwd.errors import InputError

from ..training.checkpoint import trained_generator, trained_translator
from ..training.config import INCEPTION, SAMPLE_SIZES, SEEDS, check_setting
from ..training.run import Run, is_run
from ..training.sets import Origin, Pixels, check_same_size, read_pixels, shuffled
from .judge import Evaluation, Judge
from .translations import Scores, TranslationEvaluation, score_target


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
) -> Evaluation | TranslationEvaluation:
    """FID and IS of `count` images from a run's folder or a set, against `real_count` real ones.

    For a run, `real` defaults to its own data. `features` is a timm name or a function.
    A stargan run's `count` translations are shared among its domains, and scored against each.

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
        origin, size = run.origin, run.config.size
        if real is None:
            reference = origin.read_again(None, size, **reading)
        elif run.config.domains:
            origin, reference = Origin.read(real, size, run.config.domains, **reading)
        else:
            reference = read_pixels(real, size, **reading)
        if not run.config.domains:
            judge = Judge(_enough(reference), real_count, features, device)
            return judge(trained_generator(run, device).sample(count, seed))
        method, (training, held_out) = trained_translator(run, device), origin.split(reference)
        scores: list[Scores] = []
        for target, images in enumerate(training):
            judge = Judge(images, real_count, features, device)
            scores += score_target(method, target, held_out, judge, count // len(training), seed)
        return TranslationEvaluation(scores, judge.extract.name)

    images = _enough(qwd.load_images(generated, size=size, **reading).pixels)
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
