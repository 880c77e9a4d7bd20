"""Drawing images from a trained run."""

from qwd.errors import InputError
from qwd.files import StrPath

from .training.checkpoint import trained_method
from .training.config import SEEDS, check_setting
from .training.run import Run
from .training.sets import Pixels

_MOST_BYTES = 4 * 2**30


def sample(run: StrPath, count: int = 64, *, seed: int = 0, device: str = "auto") -> Pixels:
    """uint8 (count, size, size, 3) images from the checkpoint of `run`."""
    opened = Run.open(run)
    check_setting("count", count, int, (1, _MOST_BYTES // (3 * opened.config.size**2)))
    check_setting("seed", seed, int, SEEDS)
    try:
        return trained_method(opened, device)[0].sample(count, seed)
    except FloatingPointError as error:
        raise InputError(f"{error} The run {run} has diverged: train a new one.") from None
