"""Reading sets and comparing them.

No other tool gives `compare`'s verdict, so its peer is POT on the same transport problems: the raw
distance and every pair of batches in every view. That peer counts its histograms with qwd's code,
and makes neither the permutation test nor the search for copies.
"""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from functools import cache, partial
from itertools import combinations
from pathlib import Path

import numpy as np
import ot
import timm
import torch
from PIL import Image, ImageDraw, ImageFilter, ImageFont

import qwd
from qwd.comparison import clouds, histograms
from qwd.comparison.batches import FEWEST, deal
from qwd.images import load_points

from ..compare_cases import blur, noise
from ..loss import pot_loss, step
from ..reading import pillow_readers
from . import Case

INCEPTION = "inception_v3.tv_in1k"
SAME_SOLVES = "POT, the same solves"
RAW_SCRIPT = """
import sys, pathlib, numpy, ot, PIL.Image
def read(file):
    image = PIL.Image.open(file).convert("RGB")
    return numpy.asarray(image.resize((int(sys.argv[1]),) * 2)).ravel() / 255
x, *others = (numpy.stack([read(f) for f in pathlib.Path(d).iterdir()]) for d in sys.argv[2:])
for y in others:
    ot.emd2([], [], ot.dist(x, y, metric="euclidean"), numItermax=2**62)
"""


def cases(data: Path, scratch: Path):
    samples = Samples(data, scratch)
    qwd.compare(*samples.pair("cifar", 1000))  # loads, or compiles, the loops
    yield from reading(samples)
    yield from comparing(samples)
    yield from commands(samples)
    yield from training(samples)


class Samples:
    """Shuffled public images, as files and as arrays. Each is made when first asked for."""

    def __init__(self, data: Path, scratch: Path) -> None:
        self.data, self.scratch = data, scratch
        self.files, self.pixels, self.saved = map(cache, (self._files, self._pixels, self._saved))

    def _files(self, kind: str, count: int) -> list[bytes]:
        if kind == "photographs":  # the flowers enlarged, with a camera's grain
            grain = np.random.default_rng(0).integers(0, 12, (256, 256, 1), np.uint8)
            large = (Image.fromarray(f).resize((256, 256)) for f in self.pixels("flowers", count))
            return [encode(np.asarray(f).clip(0, 244) + grain, "JPEG", quality=90) for f in large]
        if kind == "grey":
            return [encode(image[..., 1], "PNG") for image in self.pixels("cifar", count)]
        files = []
        for path in sorted(self.data.glob(f"{kind}*.zip")):
            with zipfile.ZipFile(path) as archive:
                names = [name for name in archive.namelist() if name.endswith((".jpg", ".png"))]
                files += [archive.read(name) for name in names]
        return [files[i] for i in np.random.default_rng(0).permutation(len(files))[:count]]

    def _pixels(self, kind: str, count: int) -> np.ndarray:
        if kind in ("cifar", "flowers") and count < 20_000:
            return self.pixels(kind, 20_000)[:count]
        return qwd.load_images(self.files(kind, count)).pixels

    def _saved(self, kind: str, count: int, container: str = "", start: int = 0) -> Path:
        path = self.scratch / f"{kind}-{start}-{count}{container}"
        ending = "png" if kind in ("svhn", "grey") else "jpg"
        if container == ".zip":
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                for number, content in enumerate(self.files(kind, count)):
                    archive.writestr(f"{number:05}.{ending}", content)
        elif container == ".tar.gz":
            with tarfile.open(path, "w:gz", compresslevel=1) as archive:
                for number, content in enumerate(self.files(kind, count)):
                    member = tarfile.TarInfo(f"{number:05}.{ending}")
                    member.size = len(content)
                    archive.addfile(member, io.BytesIO(content))
        else:
            path.mkdir(exist_ok=True)
            for number, content in enumerate(self.files(kind, start + count)[start:]):
                (path / f"{number:05}.{ending}").write_bytes(content)
        return path

    def pair(self, kind: str, count: int) -> list[np.ndarray]:
        return np.split(self.pixels(kind, 2 * count), 2)


def encode(pixels: np.ndarray, kind: str, **options) -> bytes:
    Image.fromarray(pixels).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def reading(samples: Samples):
    def files(kind, count, container, size, scale):
        path = samples.saved(kind, count * scale, container)
        return partial(qwd.load_images, path, size=size), *pillow_readers(path, size)

    for name, *details in [
        ("2,000 JPEG of 32 px, folder", "cifar", 2000, "", None),
        ("2,000 JPEG of 32 px, zip", "cifar", 2000, ".zip", None),
        ("2,000 JPEG of 32 px, tar.gz", "cifar", 2000, ".tar.gz", None),
        ("600 PNG of 32 px, zip", "svhn", 600, ".zip", None),
        ("500 grey PNG of 32 px, folder", "grey", 500, "", None),
        ("350 flowers of 64 px, zip", "flowers", 350, ".zip", None),
        ("60 JPEG of 256 px, folder", "photographs", 60, "", None),
        ("60 JPEG of 256 px, `size=64`", "photographs", 60, "", 64),
    ]:
        yield Case(f"`load_images`, {name}", "Pillow on all cores", partial(files, *details))

    def floats(scale):
        levels = samples.pixels("cifar", 1000 * scale).transpose(0, 3, 1, 2)
        batch = np.ascontiguousarray(levels) / np.float32(256)

        def peer():
            assert 0 <= batch.min() <= batch.max() <= 1
            return np.rint(batch * 255).astype(np.uint8).transpose(0, 2, 3, 1).copy()

        return partial(qwd.load_images, batch), peer

    def drawing(scale):
        return partial(qwd.house_numbers, 1000 * scale), partial(pillow_digits, 1000 * scale)

    yield Case("`load_images`, 1,000 float32 NCHW", "NumPy", floats)
    yield Case("`house_numbers`, 1,000", "Pillow: a tilted, blurred digit each", drawing)


def pillow_digits(count: int) -> np.ndarray:
    random, font, images = np.random.default_rng(0), ImageFont.load_default(24), []
    for wall, ink in random.integers(256, size=(count, 2, 3)).tolist():
        image = Image.new("RGB", (32, 32), tuple(wall))
        ImageDraw.Draw(image).text((9, 2), str(wall[0] % 10), tuple(ink), font)
        image = image.rotate(ink[0] / 32, Image.Resampling.BILINEAR, fillcolor=tuple(wall))
        images.append(np.asarray(image.filter(ImageFilter.GaussianBlur(0.6))))
    return np.stack(images)


def pot_distance(x: np.ndarray, y: np.ndarray) -> float:
    costs = ot.dist(x.astype(float), y.astype(float), metric="euclidean")
    return ot.emd2([], [], costs, numItermax=2**62)


def pot_pixels(batches) -> list[float]:
    pooled = np.concatenate([batch.points() for batch in batches], dtype=float)
    blocks = [np.hsplit(rows, len(batches)) for rows in np.split(ot.dist(pooled), len(batches))]
    pairs = combinations(range(len(batches)), 2)
    return [ot.emd2([], [], np.sqrt(blocks[i][j])) for i, j in pairs]


def pot_histograms(batches, describe) -> list[float]:
    counts, centres, _ = histograms.count_cells(batches, describe, seed=0)
    costs, values = ot.dist(centres, metric="euclidean"), []
    for a, b in combinations(counts / counts[0].sum(), 2):
        more, less = a > b, a < b
        if more.any():
            values.append(ot.emd2((a - b)[more], (b - a)[less], costs[more][:, less]))
    return values


def dealt(x, y):
    sets = load_points(x, y)
    of_x, of_y = deal(sets, min(map(len, sets)), seed=0)
    return of_x + of_y


def pot_compare(x: np.ndarray, *candidates: np.ndarray) -> None:
    for y in candidates:
        pot_distance(x.reshape(len(x), -1), y.reshape(len(y), -1))
        if min(len(x), len(y)) >= FEWEST:
            pot_pixels(batches := dealt(x, y))
            for describe in (clouds.colours, clouds.patches) if x.ndim > 2 else ():
                pot_histograms(batches, describe)


def comparing(samples: Samples):
    def both(make, scale):
        sets = make(scale)
        return partial(qwd.compare, *sets), partial(pot_compare, *sets)

    def lopsided(few, scale):
        images = samples.pixels("cifar", 2000 * scale)
        return images[:few], images[few:]

    def features(scale):
        weights = np.random.default_rng(0).standard_normal((3072, 2048), np.float32) / 1e4
        flat = (images.reshape(len(images), -1) for images in samples.pair("cifar", 300 * scale))
        return [np.maximum((rows - np.float32(128)) @ weights, 0) for rows in flat]

    def ties(scale):
        x, y = samples.pair("cifar", 300 * scale)
        return x, y[np.arange(len(y)) % 20]

    for name, make, growth in [
        ("100 a side", lambda k: samples.pair("cifar", 100 * k), 100),
        ("1,000 a side", lambda k: samples.pair("cifar", 1000 * k), 100),
        ("175 flowers of 64 px a side", lambda k: samples.pair("flowers", 175 * k), 100),
        ("30 of 256 px a side", lambda k: samples.pair("photographs", 30 * k), 100),
        ("1 against 2,000", partial(lopsided, 1), 10),
        ("20 against 2,000", partial(lopsided, 20), 10),
        ("300 grey a side", lambda k: [s[..., 1] for s in samples.pair("cifar", 300 * k)], 100),
        ("300 float32 features of 2,048", features, 100),
        ("300 against 20 images repeated", ties, 100),
    ]:
        yield Case(f"`compare`, {name}", SAME_SOLVES, partial(both, make), growth)

    def ranking(scale):
        (x, y), random = samples.pair("cifar", 150 * scale), np.random.default_rng(0)
        candidates = [y, blur(1)(y, random), noise(3)(x, random)]
        return partial(qwd.rank, x, candidates), partial(pot_compare, x, *candidates)

    def debiased(scale):
        sets = samples.pair("cifar", 500 * scale)
        return partial(qwd.debiased_distance, *sets), lambda: pot_pixels(dealt(*sets))

    def report(scale):
        result = qwd.compare(*samples.pair("flowers", 175 * scale))
        ours = partial(result.save_report, samples.scratch / "report.html")
        return ours, partial(matplotlib_report, result, samples.scratch / "report.svg")

    yield Case("`rank`, 3 candidates of 150", SAME_SOLVES, ranking, 100)
    yield Case("`debiased_distance`, 500 a side", SAME_SOLVES, debiased, 100)
    yield Case("The report on 175 flowers a side", "Matplotlib, the same panels", report)


def matplotlib_report(result: qwd.Comparison, path: Path) -> None:
    from matplotlib.figure import Figure

    from qwd import comparison

    figure = Figure((10, 14))
    null, colours, closest, farthest, atypical = figure.subfigures(5)
    comparison.plot_null(result, figure=null)
    comparison.plot_colours(result, figure=colours)
    comparison.plot_pairs(result, "closest", 6, figure=closest)
    comparison.plot_pairs(result, "farthest", 6, figure=farthest)
    comparison.plot_atypical(result, 12, figure=atypical)
    figure.savefig(path)


def commands(samples: Samples):
    without_torch = {**os.environ, "POT_BACKEND_DISABLE_PYTORCH": "1"}

    def python(*arguments, **variables):
        command, environment = [sys.executable, *map(str, arguments)], without_torch | variables
        return partial(subprocess.check_output, command, env=environment)

    def folders(kind, count, size, scale):
        paths = [samples.saved(kind, count * scale, "", start) for start in (0, count * scale)]
        ours = python("-m", "qwd", "compare", *paths, "--size", size)
        return ours, python("-c", RAW_SCRIPT, size, *paths)

    def first(_):
        paths = [samples.saved("cifar", 1000, "", start) for start in (0, 1000)]

        def ours():
            empty = tempfile.mkdtemp(dir=samples.scratch)
            return python("-m", "qwd", "compare", *paths, NUMBA_CACHE_DIR=empty)()

        return ours, python("-c", RAW_SCRIPT, 32, *paths)

    def demo(_):
        paths = [samples.saved("cifar", 500, "", start) for start in (0, 500, 1000)]
        return python("-m", "qwd", "demo"), python("-c", RAW_SCRIPT, 32, *paths)

    raw = "Pillow and POT, raw distance only"
    small, large = partial(folders, "cifar", 200, 32), partial(folders, "photographs", 30, 64)
    yield Case("`qwd compare`, 200 JPEG a side", raw, small, 100)
    yield Case("`qwd compare --size 64`, 30 of 256 px a side", raw, large, 100)
    yield Case("`qwd compare`, 1,000 JPEG a side, first after installing", raw, first, None)
    yield Case("`qwd demo`", raw, demo, None)


def training(samples: Samples):
    def loss(scale):
        sets = samples.pair("cifar", 64 * scale)
        x, y = ((torch.from_numpy(s).permute(0, 3, 1, 2) / 255).contiguous() for s in sets)
        losses = qwd.loss, partial(pot_loss, costs=torch.cdist)
        return [partial(step, one, x.requires_grad_(), y) for one in losses]

    extractor = cache(partial(qwd.feature_extractor, INCEPTION))

    def features(scale):
        images = samples.pixels("flowers", 8 * scale)
        return partial(extractor(), images), partial(timm_features, *timm_model(), images)

    yield Case("`loss` and its gradient, 64 a side", "POT on `torch.cdist`", loss, 100)
    yield Case("`feature_extractor`, Inception, 8 flowers", "timm, channels last", features)


@cache
def timm_model():
    model = timm.create_model(INCEPTION, pretrained=True, num_classes=0).eval()
    transform = timm.data.create_transform(**timm.data.resolve_data_config(model=model))
    return model.to(memory_format=torch.channels_last), transform


def timm_features(model, transform, images: np.ndarray):
    batch = torch.stack([transform(Image.fromarray(image)) for image in images])
    with torch.inference_mode():
        return model(batch.contiguous(memory_format=torch.channels_last))
