"""Feature vectors of images, from a pretrained network or from any function."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError, require_extra
from ..runtime.blocks import blocks
from ..runtime.files import atomic_write
from ..runtime.terminal import Progress
from .pretrained import Features, Pretrained


class FeatureExtractor:
    """Maps uint8 (N, H, W, 3) images to float32 (N, d) features, `batch_size` at a time."""

    def __init__(self, function: Callable[[Any], Any], name: str, batch_size: int) -> None:
        self._function, self.name, self.batch_size = function, name, batch_size

    def __call__(self, images: ArrayLike) -> Features:
        images = np.asarray(images)
        if images.dtype != np.uint8 or images.ndim != 4 or images.shape[3] != 3 or not images.size:
            raise InputError(
                f"Features need uint8 images of shape (N, H, W, 3), not {images.dtype} of shape "
                f"{images.shape}. Read them with qwd.load_images."
            )
        parts: list[Features] = []
        with Progress(f"Features from {self.name}", len(images)) as progress:
            for start in range(0, len(images), self.batch_size):
                # A copy, which the function is free to change.
                batch = np.array(images[start : start + self.batch_size], order="C")
                parts.append(self._checked(self._function(batch), len(batch), start))
                if parts[-1].shape[1] != parts[0].shape[1]:
                    raise InputError(
                        f"{self.name} gave {parts[0].shape[1]} features for image 0 but "
                        f"{parts[-1].shape[1]} for image {start}. Return equally many for each."
                    )
                progress.advance(len(batch))
        return np.concatenate(parts)

    def cached(self, images: ArrayLike) -> Features:
        """The same features, kept in `~/.cache/qwd/features` under a digest of the images.

        Only a named network's are kept: a function may change between calls.
        """
        images = np.asarray(images)
        if not isinstance(self._function, Pretrained):
            return self(images)
        # One image's features stand for the weights, the precision and the preprocessing.
        key = f"{digest(self(images[:1]))[:24]}-{digest(images)[:24]}"
        with suppress(OSError, ValueError, EOFError, RuntimeError):
            return np.load(_cache_folder() / f"{key}.npy")
        features = self(images)
        with suppress(OSError, InputError, RuntimeError):  # no home, or a read-only one
            _cache_folder().mkdir(parents=True, exist_ok=True)
            with atomic_write(_cache_folder() / f"{key}.npy", holds_images=True) as file:
                np.save(file, features)
        return features

    def logits(self, features: Features) -> Features:
        """The class scores (N, classes) that the model derives from its own `features`."""
        if not isinstance(self._function, Pretrained):
            raise InputError(f"{self.name} is a function and has no classes. Name a timm model.")
        return self._function.logits(features)

    def _checked(self, output: Any, count: int, start: int) -> Features:
        if hasattr(output, "detach"):
            output = output.detach().float().cpu()
        try:
            features = np.asarray(output).astype(np.float32)
        except (TypeError, ValueError):
            raise InputError(
                f"{self.name} must return an array of numbers, not {type(output).__name__}."
            ) from None
        if features.shape[:1] != (count,) or not features.size:
            raise InputError(
                f"{self.name} must return one row of features for each image, "
                f"but gave shape {features.shape} for {count} images."
            )
        features = features.reshape(count, -1)
        if (broken := np.flatnonzero(~np.isfinite(features).all(1))).size:
            raise InputError(f"{self.name} gave NaN or infinity for image {start + broken[0]}.")
        return features


def feature_extractor(
    model: str | Callable[[Any], Any],
    *,
    device: str = "auto",
    batch_size: int | None = None,
    precision: str = "auto",
) -> FeatureExtractor:
    """A function from uint8 (N, H, W, 3) images to float32 (N, d) features, with a `.name`.

    A named network sees whole images, resized to its own input size and normalised its own way,
    and gives the pooled features before its classifier; `.logits` applies that classifier. Its
    weights are downloaded once, and read from safetensors only.

    Args:
        model: "dinov2" (ViT-S/14 at 224 px), a timm name such as "inception_v3.tv_in1k", or any
            function of a uint8 NumPy batch.
        device: "auto", "cpu", "cuda" or "cuda:N".
        batch_size: how many images the model gets at a time.
        precision: "float32", "bfloat16", or "auto": float32, except for DINOv2 and Inception
            v3 on a CPU that has bfloat16 instructions.

    >>> mean_colour = feature_extractor(lambda images: images.mean((1, 2)))
    >>> mean_colour(np.full((2, 8, 8, 3), 7, np.uint8)).tolist()
    [[7.0, 7.0, 7.0], [7.0, 7.0, 7.0]]
    """
    if batch_size is not None and batch_size < 1:
        raise InputError(f"batch_size must be at least 1, not {batch_size}.")
    if isinstance(model, FeatureExtractor):
        return FeatureExtractor(model._function, model.name, batch_size or model.batch_size)
    if callable(model):
        name = getattr(model, "__name__", type(model).__name__)
        return FeatureExtractor(model, name, batch_size or 256)
    if not isinstance(model, str):
        raise InputError(f"Features need a timm model's name or a function, not {model!r}.")
    require_extra("gan", f"The model {model}", "torch")
    network = Pretrained(model, device, precision)
    # On the CPU, small batches keep a layer's activations in the cache.
    usual = 8 if network.device.type == "cpu" else 64
    return FeatureExtractor(network, network.name, batch_size or usual)


def digest(array: np.ndarray) -> str:
    """The SHA-256 of an array's type, shape and values."""
    total = hashlib.sha256(f"{array.dtype.str}{array.shape}".encode())
    for _, rows in blocks(array):
        total.update(np.ascontiguousarray(rows).data)
    return total.hexdigest()


def _cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "qwd", "features")
