"""The time of a whole comparison, beside POT's raw distance and FID, and its memory at scale."""

import json
import math
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import qwd
from benchmarks.harness import duration, header, measure, parser, row, run_command

PARTS = ("cifar10_train", "cifar10_test")


def samples(data: Path, count: int) -> list[np.ndarray]:
    random = np.random.default_rng(0)
    return [random.permutation(qwd.load_images(data / f"{p}.zip").pixels)[:count] for p in PARTS]


def once(job):
    return measure(job, seconds=1e-9)


def python(data: Path) -> None:
    header("`qwd.compare`, images a side", "Time", "Raw distance")
    qwd.compare(*samples(data, 2000))  # loads the compiled loops
    for count in (100, 1000, 10_000):
        seconds, result = measure(partial(qwd.compare, *samples(data, count)), seconds=1)
        row(f"{count:,}", duration(seconds), f"{result.distance:.9f}")


def pot(data: Path) -> None:
    import ot

    from benchmarks.distance import peer_costs

    sets = samples(data, 10_000)
    qwd.compare(*samples(data, 2000))
    ours, result = once(lambda: qwd.compare(*sets))
    theirs, value = once(lambda: ot.emd2([], [], peer_costs(*sets), numItermax=2**62))
    assert math.isclose(result.distance, value, rel_tol=1e-9)
    header("10,000 a side: `qwd.compare`", "POT, raw distance", "Gain")
    row(duration(ours), duration(theirs), f"{theirs / ours:.1f}x")


def fid(data: Path) -> None:
    from benchmarks.compare_fid import MODEL
    from qgan_demo.metrics import frechet_distance

    extract, sets = qwd.feature_extractor(MODEL), samples(data, 1000)
    extract(sets[0][:8])
    header("1,000 a side: FID")
    row(duration(once(lambda: frechet_distance(*map(extract, sets)))[0]))


def shell(data: Path) -> None:
    header("`qwd compare`", "Time", "Peak", "Verdict")
    with tempfile.TemporaryDirectory() as scratch:
        files, report = _saved(scratch, samples(data, 1000)), Path(scratch, "report.html")
        _command("1,000 a side, .npy", *files)
        _command("1,000 a side, .npy, with a report", *files, "--report", report)
        _command("10,000 a side, JPEG files in zips", *(data / f"{part}.zip" for part in PARTS))


def scale(data: Path) -> None:
    from benchmarks.scale import turned

    header("`qwd compare --memory 2GB`", "Time", "Peak", "Verdict")
    with tempfile.TemporaryDirectory() as scratch:
        # The turns of an image stay in one set, so these are not independent samples.
        files = _saved(scratch, [turned(images, 50_000) for images in samples(data, 10_000)])
        _command("50,000 a side, .npy", *files, "--memory", "2GB")


def _saved(folder: str, sets: list[np.ndarray]) -> list[Path]:
    files = [Path(folder, f"{part}.npy") for part in PARTS]
    for file, images in zip(files, sets, strict=True):
        np.save(file, images)
    return files


def _command(name: str, *arguments: object) -> None:
    command = [sys.executable, "-m", "qwd", "compare", *arguments, "--json"]
    seconds, run = once(lambda: run_command(command))
    row(
        name,
        duration(seconds),
        f"{run.peak_bytes / 1e6:,.0f} MB",
        json.loads(run.output)["verdict"],
    )


if __name__ == "__main__":
    tables = {table.__name__: table for table in (python, shell, scale, pot, fid)}
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=tables)
    options = arguments.parse_args()
    for name in [options.only] if options.only else tables:
        tables[name](options.data)
