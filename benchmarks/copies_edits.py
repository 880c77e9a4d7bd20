"""The edits with which copies are planted. Each draws its own strength and position."""

import io
from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter

Edit = Callable[[Image.Image, np.random.Generator], Image.Image]


def mirror(image, rng):
    return image.transpose(rng.choice([Image.FLIP_LEFT_RIGHT] * 3 + [Image.FLIP_TOP_BOTTOM]))


def turn(image, rng):
    return image.rotate(90 * rng.integers(1, 4), expand=True)


def shift(image, rng):
    """By up to an eighth of each side. What enters is black, smeared, reflected or wrapped."""
    reach = min(image.size) // 8
    down, across = rng.permutation([rng.integers(1, reach + 1), rng.integers(reach + 1)])
    down, across = reach + rng.choice([-1, 1], 2) * (down, across)
    mode = rng.choice(["constant", "edge", "reflect", "wrap"])
    padded = np.pad(np.asarray(image), [(reach, reach), (reach, reach), (0, 0)], mode)
    return Image.fromarray(padded[down : down + image.height, across : across + image.width])


def crop(image, rng):
    """To 75-90% of a side, half of them to the full 75%; a third stretch what they keep."""
    kept = np.full(2, rng.choice([0.75, rng.uniform(0.75, 0.9)]))
    if rng.random() < 1 / 3:
        kept[rng.integers(2)] = rng.uniform(0.75, 1)
    place = rng.uniform(-0.25, 1.25, 2).clip(0, 1)  # often against an edge
    corner = place * (1 - kept)
    box = np.concatenate([corner * image.size, (corner + kept).clip(0, 1) * image.size])
    return image.resize(image.size, Image.BICUBIC, tuple(box))


def rescale(image, rng):
    factor = rng.uniform(0.5, 0.8)
    small = image.resize([round(side * factor) for side in image.size], Image.BILINEAR)
    return small.resize(image.size, Image.BILINEAR)


def jpeg(image, rng):
    return as_jpeg(image, int(rng.integers(25, 61)))


def as_jpeg(image, quality):
    image.save(file := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(file)


def noise(image, rng):
    pixels = np.asarray(image)
    return _rounded(rng.normal(pixels, rng.uniform(4, 16)))


def blur(image, rng):
    return image.filter(ImageFilter.GaussianBlur(rng.uniform(0.5, 1.2) * min(image.size) / 32))


def brightness(image, rng):
    return ImageEnhance.Brightness(image).enhance(1 + _either_way(rng, 0.15, 0.4))


def contrast(image, rng):
    return ImageEnhance.Contrast(image).enhance(1 + _either_way(rng, 0.2, 0.5))


def gamma(image, rng):
    return _rounded(255 * (np.asarray(image) / 255) ** 2 ** _either_way(rng, 0.4, 1))


def cast(image, rng):
    """One channel up and one down, by 15 to 40 levels or in proportion."""
    pixels, change = np.asarray(image), rng.permutation([-1, 0, 1]) * rng.uniform(15, 40)
    return _rounded(pixels + change * (1 if rng.random() < 0.5 else pixels / 128))


def grey(image, rng):
    return image.convert("L").convert("RGB")


def mark(image, rng):
    """A white, black or red square of an eighth to a quarter of the shorter side."""
    side = round(min(image.size) * rng.uniform(1 / 8, 1 / 4))
    left, top = (rng.integers(length - side + 1) for length in image.size)
    colour = str(rng.choice(["white", "black", "red"]))
    image = image.copy()
    ImageDraw.Draw(image).rectangle([left, top, left + side - 1, top + side - 1], colour)
    return image


_ALL = (
    *(mirror, turn, shift, crop, rescale, brightness, contrast),
    *(gamma, cast, grey, mark, blur, noise, jpeg),
)
EDITS: dict[str, Edit] = {edit.__name__: edit for edit in _ALL}


def edited(images: Sequence[np.ndarray], names: Sequence[str], seed=0) -> list[np.ndarray]:
    """Each image after the named edits, in their order."""
    rng, results = np.random.default_rng(seed), []
    for pixels in images:
        image = Image.fromarray(pixels)
        for name in names:
            image = EDITS[name](image, rng)
        results.append(np.asarray(image))
    return results


def _either_way(rng, least, most):
    return rng.choice([-1, 1]) * rng.uniform(least, most)


def _rounded(values):
    return Image.fromarray(np.rint(values).clip(0, 255).astype(np.uint8))
