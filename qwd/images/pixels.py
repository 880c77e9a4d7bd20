"""Operations on pixels that files and arrays share, so that both give the same result."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from ..errors import InputError

if TYPE_CHECKING:
    from PIL import Image

# (H, W, 3), or Pillow's RGB: moving a photograph between the two takes as long as decoding it.
Picture: TypeAlias = "np.ndarray | Image.Image"


class SizeMismatchError(InputError):
    """Images differ in size, and no `size` was given."""


def to_rgb(pixels: np.ndarray) -> np.ndarray:
    """(..., 3) from grey or RGB, with any alpha composited on white. uint8, or floats in [0, 1]."""
    channels = pixels.shape[-1]
    if channels == 3:
        return pixels
    planes = [pixels[..., channel] for channel in range(channels)]
    if channels in (2, 4):
        alpha = planes.pop()
        if pixels.dtype != np.uint8:
            planes = [plane * alpha + (1 - alpha) for plane in planes]
        elif alpha.min() < 255:
            alpha = alpha.astype(np.uint16)
            planes = [255 - ((255 - plane) * alpha + 127) // 255 for plane in planes]
    rgb = np.empty((*pixels.shape[:-1], 3), pixels.dtype)
    for channel in range(3):
        rgb[..., channel] = planes[channel % len(planes)]
    return rgb


def interleave(pixels: np.ndarray) -> np.ndarray:
    """A contiguous (..., C) array. Plane by plane is several times faster than NumPy's copy."""
    if pixels.strides[-1] == pixels.itemsize:
        return np.ascontiguousarray(pixels)
    packed = np.empty(pixels.shape, pixels.dtype)
    for channel in range(pixels.shape[-1]):
        packed[..., channel] = pixels[..., channel]
    return packed


def round_to_levels(pixels: np.ndarray) -> np.ndarray:
    """The nearest 8-bit levels to floats in [0, 1]."""
    levels = pixels.clip(0, 1)
    levels *= 255
    return np.rint(levels, out=levels).astype(np.uint8)


def scale_to_levels(samples: np.ndarray, bits: int) -> np.ndarray:
    """The nearest 8-bit levels to a file's integers of so many `bits`, or to its floats."""
    white = 1 if samples.dtype.kind == "f" else 2**bits - 1
    least, most = float(samples.min(initial=0)), float(samples.max(initial=0))
    if not (least >= -1e-5 and most <= white + 1e-5):
        raise ValueError(f"its values run from {least:g} to {most:g}, not 0 to {white}")
    if samples.dtype.kind == "f":
        return round_to_levels(samples.astype(np.float32))
    if bits > 16:
        samples, white = samples >> bits - 16, 65535
    return ((samples.astype(np.uint32) * 255 + white // 2) // white).astype(np.uint8)


def shape_of(image: Picture) -> tuple[int, ...]:
    """(H, W)."""
    return image.shape[-3:-1] if isinstance(image, np.ndarray) else image.size[::-1]


def fit(image: Picture, shape: tuple[int, int], crop: bool = True) -> np.ndarray:
    """Crop an image about its centre to the aspect of `shape`, and resize it to that."""
    from PIL import Image

    height, width = shape_of(image)
    scale = min(height / shape[0], width / shape[1])
    rows, columns = (max(1, round(side * scale)) for side in shape) if crop else (height, width)
    top, left = (height - rows) // 2, (width - columns) // 2

    def resize(picture: Picture) -> np.ndarray:
        if isinstance(picture, np.ndarray):
            picture = Image.fromarray(np.ascontiguousarray(picture))
        return np.asarray(picture.resize(shape[::-1], Image.Resampling.BICUBIC))

    if not isinstance(image, np.ndarray):
        if (rows, columns) != (height, width):  # Image.crop would warn of a large photograph
            whole, image = image, Image.new("RGB", (columns, rows), None)
            image.paste(whole, (-left, -top))
        return resize(image)
    cropped = image[top : top + rows, left : left + columns]
    if (rows, columns) == shape:
        return cropped.copy()  # a view would keep the whole image alive
    if image.dtype != np.uint8:
        planes = [resize(cropped[..., channel].astype(np.float32)) for channel in range(3)]
        return np.stack(planes, axis=-1).clip(0, 1).astype(image.dtype)
    # Given the length of a row, Pillow crops while it copies.
    start = np.ascontiguousarray(image).ravel()[3 * (top * width + left) :]
    return resize(Image.frombytes("RGB", (columns, rows), start.data, "raw", "RGB", 3 * width))


def centre_patch(image: Picture, side: int) -> np.ndarray:
    """The 8-bit middle of an image or a batch, on JPEG's grid. A smaller one is mirrored out."""
    height, width = shape_of(image)
    top, left = (max(0, length - side) // 16 * 8 for length in (height, width))
    if isinstance(image, np.ndarray):
        patch = image[..., top : top + side, left : left + side, :]
    else:
        patch = np.asarray(
            image.crop((left, top, min(left + side, width), min(top + side, height)))
        )
    if min(height, width) < side:
        missing = [(0, side - length) for length in shape_of(patch)]
        patch = np.pad(patch, [(0, 0)] * (patch.ndim - 3) + missing + [(0, 0)], "symmetric")
    return patch.copy() if patch.dtype == np.uint8 else round_to_levels(patch)


def size_mismatch(
    name: str, shape: Sequence[int], other_name: str, other_shape: Sequence[int]
) -> InputError:
    return SizeMismatchError(
        f"The images differ in size: {name} is {shape[1]}x{shape[0]} and {other_name} is "
        f"{other_shape[1]}x{other_shape[0]}. Give --size (size= in Python), such as --size 64, "
        "to crop and resize them all alike."
    )
