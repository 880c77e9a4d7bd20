"""The degraded sets and the random trials that the benchmarks of `compare` share."""

import io
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

import qwd

Change = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def levels(values: np.ndarray) -> np.ndarray:
    return np.rint(values).clip(0, 255).astype(np.uint8)


def blur(sigma: float) -> Change:
    return lambda y, _: levels(ndimage.gaussian_filter(y.astype(np.float32), (0, sigma, sigma, 0)))


def noise(sigma: float) -> Change:
    return lambda y, random: levels(y + sigma * random.standard_normal(y.shape, np.float32))


def contrast(factor: float) -> Change:
    return lambda y, _: levels(127.5 + factor * (y - np.float32(127.5)))


def cast(red: float) -> Change:
    return lambda y, _: levels(y + np.array([red, 0, 0], np.float32))


def saturation(factor: float) -> Change:
    return lambda y, _: levels(factor * y + (1 - factor) * y.mean(axis=3, keepdims=True))


def repeats(count: int) -> Change:
    return lambda y, _: y[np.arange(len(y)) % count]


def jpeg(quality: int) -> Change:
    def recode(image: np.ndarray) -> np.ndarray:
        Image.fromarray(image).save(file := io.BytesIO(), "JPEG", quality=quality)
        return np.asarray(Image.open(file))

    return lambda y, _: np.array([recode(image) for image in y])


MAIN: dict[str, Change] = {
    "blur, σ = 1": blur(1),
    "noise, σ = 10": noise(10),
    "contrast × 0.8": contrast(0.8),
    "red + 10": cast(10),
    "red and blue swapped": lambda y, _: y[..., ::-1],
    "20 images repeated": repeats(20),
}
SUBTLE: dict[str, Change] = {
    "blur, σ = 0.4": blur(0.4),
    "noise, σ = 2": noise(2),
    "JPEG, quality 50": jpeg(50),
    "saturation × 0.8": saturation(0.8),
    "brightness + 10": lambda y, _: levels(y + np.float32(10)),
    "upside down": lambda y, _: y[:, ::-1],
    "200 images repeated": repeats(200),
}


class Trials:
    """Disjoint random samples of pooled data sets. A trial's number is its seed."""

    def __init__(self, data: Path, names=("cifar10_train", "cifar10_test")) -> None:
        sets = [qwd.load_images(data / f"{name}.zip") for name in names]
        self.images = np.concatenate([found.pixels for found in sets])
        folders = [name.partition("/")[0] for found in sets for name in found.names]
        self.classes = np.unique(folders, return_inverse=True)[1]

    def split(self, trial: int, n: int, m: int, half_classes: bool = False) -> list[np.ndarray]:
        """The indices of x and of y; with `half_classes`, y lacks five random classes."""
        random = np.random.default_rng([trial, n, m])
        x, rest = np.split(random.permutation(len(self.images)), [n])
        if half_classes:
            rest = rest[np.isin(self.classes[rest], random.permutation(10)[:5])]
        return [x, rest[:m]]
