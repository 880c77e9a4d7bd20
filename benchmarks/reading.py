"""Reading sets: qwd beside Pillow, in a loop and on all cores, which must give the same pixels."""

import io
import multiprocessing
import os
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image

from benchmarks.harness import duration, header, measure, parser, row
from qwd import load_images

SECONDS = 0.5
PILLOW_SCRIPT = """
import sys, pathlib, numpy, PIL.Image
files = sorted(pathlib.Path(sys.argv[1]).iterdir())
numpy.stack([numpy.asarray(PIL.Image.open(file).convert("RGB")) for file in files])
"""
QWD_SCRIPT = "import sys, qwd; qwd.load_images(sys.argv[1])"


def pillow_image(side, entry):
    name, content = entry
    image = Image.open(name if content is None else io.BytesIO(content))
    image = image if image.mode == "RGB" else image.convert("RGB")
    if side:
        short = min(image.size)
        left, top = (image.width - short) // 2, (image.height - short) // 2
        if left or top:
            image = image.crop((left, top, left + short, top + short))
        image = image.resize((side, side))
    return name, np.asarray(image)


def entries(path):
    """Each image's name and, in an archive, its bytes."""
    endings = (".jpg", ".png")
    if path.is_dir():
        for folder, _, names in os.walk(path):
            yield from ((f"{folder}/{name}", None) for name in names if name.endswith(endings))
    elif path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            yield from ((n, archive.read(n)) for n in archive.namelist() if n.endswith(endings))
    else:
        with tarfile.open(path) as archive:
            yield from ((m.name, archive.extractfile(m).read()) for m in archive if m.isfile())


def pillow_readers(path, side=None):
    """Jobs that read a set with Pillow: in a loop, in a pool of threads and in one of processes."""

    def read(mapper):
        found = dict(mapper(partial(pillow_image, side), entries(path)))
        return np.stack([found[name] for name in sorted(found)])

    def pooled(kind, chunk):
        with kind(os.cpu_count()) as pool:
            return read(partial(pool.imap_unordered, chunksize=chunk))

    processes = multiprocessing.get_context("fork").Pool
    return partial(read, map), partial(pooled, ThreadPool, 1), partial(pooled, processes, 64)


def save(folder, images, **options):
    folder.mkdir()
    for index, image in enumerate(images):
        image.save(folder / f"{index:05}.jpg", **options)
    return folder


def main(data, scratch):
    cifar = data / "cifar10_test.zip"
    with zipfile.ZipFile(cifar) as archive:
        archive.extractall(scratch / "cifar")
    with tarfile.open(scratch / "cifar.tar.gz", "w:gz", compresslevel=1) as archive:
        archive.add(scratch / "cifar", "")
    flowers = [Image.fromarray(image) for image in load_images(data / "flowers64.zip")[:2000]]
    portraits = save(scratch / "portraits", (f.resize((178, 218)) for f in flowers), quality=90)
    camera = Image.Exif()
    camera[ExifTags.Base.Make] = "Camera"
    large = [flower.resize((4000, 3000)) for flower in flowers[:8]]
    photos = save(scratch / "photos", large, quality=90)
    tagged = save(scratch / "tagged", large, quality=90, exif=camera)
    del large
    few = save(scratch / "few", (f.resize((32, 32)) for f in flowers[:100]))
    os.sync()  # or writing these files back would compete with the first timings

    def report(name, ours, loop, *pools):
        best = min([loop, *pools])
        pool = duration(min(pools)) if pools else ""
        row(name, duration(ours), duration(loop), pool, f"{best / ours:.1f}x")

    header("Set", "qwd", "Pillow loop", "Pillow pool", "Gain over the faster")
    for name, path, side in [
        ("10,000 JPEG, 32 px, zip", cifar, None),
        ("the same as a folder", scratch / "cifar", None),
        ("the same as tar.gz", scratch / "cifar.tar.gz", None),
        ("6,000 PNG, 32 px, zip", data / "svhn.zip", None),
        ("3,513 JPEG, 64 px, zip", data / "flowers64.zip", None),
        ("2,000 JPEG, 178x218 to 64 px, folder", portraits, 64),
        ("8 JPEG, 12 megapixels to 64 px, folder", photos, 64),
        ("the same with EXIF data", tagged, 64),
    ]:
        jobs = partial(load_images, path, size=side), *pillow_readers(path, side)
        times, results = zip(*(measure(job, seconds=SECONDS) for job in jobs), strict=True)
        assert all(np.array_equal(result, results[0]) for result in results)
        report(name, *times)
    scripts = ([sys.executable, "-c", script, few] for script in (QWD_SCRIPT, PILLOW_SCRIPT))
    times = (measure(partial(subprocess.run, s, check=True), seconds=SECONDS)[0] for s in scripts)
    report("100 JPEG, 32 px, folder, with Python's start", *times)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(parser(__doc__).parse_args().data, Path(scratch))
