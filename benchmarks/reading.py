"""Reading sets: qwd beside a plain Pillow loop, which must give the same pixels."""

import os
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
from harness import duration, header, measure, parser, row
from PIL import Image

from qwd.images import house_numbers, load_images, load_points

SECONDS = 1.0
PILLOW_SCRIPT = """
import sys, pathlib, numpy, PIL.Image
files = sorted(pathlib.Path(sys.argv[1]).iterdir())
numpy.stack([numpy.asarray(PIL.Image.open(file).convert("RGB")) for file in files])
"""
QWD_SCRIPT = "import sys, qwd; qwd.load_images(sys.argv[1])"


def pillow_loop(path, side=None):
    def read(file):
        with file:
            image = Image.open(file).convert("RGB")
        if side:
            short = min(image.size)
            left, top = (image.width - short) // 2, (image.height - short) // 2
            image = image.crop((left, top, left + short, top + short)).resize((side, side))
        return np.asarray(image)

    def images(names):
        return sorted(name for name in names if name.endswith((".jpg", ".png")))

    if path.is_dir():
        files = images(map(str, path.rglob("*")))
        return np.stack([read(Path(file).open("rb")) for file in files])
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            return np.stack([read(archive.open(name)) for name in images(archive.namelist())])
    with tarfile.open(path) as archive:
        found = {m.name: read(archive.extractfile(m)) for m in archive if m.isfile()}
    return np.stack([found[name] for name in images(found)])


def compare(name, ours, peer, check=True):
    peer_time, expected = measure(peer, seconds=SECONDS)
    our_time, result = measure(ours, seconds=SECONDS)
    if check:
        np.testing.assert_array_equal(np.ravel(result), np.ravel(expected))
    row(name, duration(our_time), duration(peer_time), f"{peer_time / our_time:.1f}x")


def save(folder, images, **options):
    folder.mkdir()
    for index, image in enumerate(images):
        image.save(folder / f"{index:05}.jpg", **options)
    return folder


def time_files(data, scratch):
    cifar = data / "cifar10_test.zip"
    with zipfile.ZipFile(cifar) as archive:
        archive.extractall(scratch / "cifar")
    with tarfile.open(scratch / "cifar.tar.gz", "w:gz", compresslevel=1) as archive:
        archive.add(scratch / "cifar", "")
    flowers = [Image.fromarray(image) for image in load_images(data / "flowers64.zip")[:2000]]
    portraits = save(scratch / "portraits", (f.resize((178, 218)) for f in flowers), quality=90)
    photos = save(scratch / "photos", (f.resize((4000, 3000)) for f in flowers[:8]), quality=90)
    few = save(scratch / "few", (f.resize((32, 32)) for f in flowers[:100]))

    if hasattr(os, "sync"):
        os.sync()  # or writing these files back would compete with the first timings
    header("Set", "qwd", "Pillow loop", "Gain")
    for name, path, side in [
        ("10,000 JPEG, 32 px, zip", cifar, None),
        ("the same as a folder", scratch / "cifar", None),
        ("the same as tar.gz", scratch / "cifar.tar.gz", None),
        ("6,000 PNG, 32 px, zip", data / "svhn.zip", None),
        ("3,513 JPEG, 64 px, zip", data / "flowers64.zip", None),
        ("2,000 JPEG, 178x218 to 64 px, folder", portraits, 64),
        ("8 JPEG, 12 megapixels to 64 px, folder", photos, 64),
    ]:
        compare(name, partial(load_images, path, size=side), partial(pillow_loop, path, side))
    ours, peer = (
        partial(subprocess.run, [sys.executable, "-c", script, few], check=True)
        for script in (QWD_SCRIPT, PILLOW_SCRIPT)
    )
    compare("100 JPEG, 32 px, folder, with Python's start", ours, peer, check=False)


def time_arrays(data):
    pixels = load_images(data / "cifar10_test.zip")[:4000]
    levels = pixels / np.float32(255)
    noisy = (levels * 0.99 + np.random.default_rng(0).random(levels.shape) / 100).astype("f4")
    header("Arrays", "Time")
    for name, job in [
        ("two sets of 16, uint8", partial(load_points, pixels[:16], pixels[16:32])),
        ("two sets of 16, float32", partial(load_points, noisy[:16], noisy[16:32])),
        ("4,000, float32", partial(load_points, noisy)),
        ("4,000, float32, NCHW", partial(load_points, noisy.transpose(0, 3, 1, 2).copy())),
        ("4,000, float32 that holds 8-bit levels", partial(load_points, levels)),
        ("one NumPy pass over 4,000 float32 (`max`)", noisy.max),
        ("drawing 10,000 house numbers", partial(house_numbers, 10_000)),
    ]:
        seconds = measure(job, seconds=0.3)[0]
        row(name, f"{seconds * 1e6:.2g} µs" if seconds < 1e-4 else duration(seconds))


if __name__ == "__main__":
    data = parser(__doc__).parse_args().data
    with tempfile.TemporaryDirectory() as scratch:
        time_files(data, Path(scratch))
    time_arrays(data)
