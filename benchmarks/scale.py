"""Whole data sets within a memory budget, beside one bare 8-bit product by torch.

The large sets are flips and rotations of the public ones. Each solve is a fresh `qwd distance`
process on .npy files, start-up included. Times and peaks are single runs.
"""

import json
import math
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

import qwd

from .harness import duration, header, parser, row, run_command

Sets = tuple[np.ndarray, np.ndarray]


def turned(images: np.ndarray, count: int) -> np.ndarray:
    """`count` images from the eight symmetries of the square, in random order."""
    views = [np.rot90(view, k, (1, 2)) for view in (images, images[:, :, ::-1]) for k in range(4)]
    pool = np.concatenate(views[: math.ceil(count / len(images))])
    return pool[np.random.default_rng(0).permutation(len(pool))[:count]]


def cases(data: Path) -> dict[str, tuple[str, Callable[[], Sets]]]:
    def load(name: str, size: int | None = None) -> np.ndarray:
        return np.asarray(qwd.load_images(data / f"{name}.zip", size=size))

    train, test, svhn = load("cifar10_train"), load("cifar10_test"), load("svhn")
    generator = np.random.default_rng(0)

    def large() -> Sets:
        flowers = load("flowers64", 128)
        return turned(flowers[::2], 10_000), turned(flowers[1::2], 10_000)

    def hundred_thousand() -> Sets:
        x, y = np.concatenate([train, svhn[:3000]]), np.concatenate([test, svhn[3000:]])
        return turned(x, 100_000), turned(y, 100_000)

    def collapsed() -> Sets:
        noise = generator.integers(0, 6, (50_000, 32, 32, 3), np.uint8)
        return turned(train, 50_000), np.tile(test[::500].clip(0, 250), (2500, 1, 1, 1)) + noise

    def shifted() -> Sets:
        x = turned(train, 50_000).clip(0, 250)
        return x, generator.permutation(x) + np.uint8(5)

    def floats() -> Sets:
        noise = generator.random((25_000, 32, 32, 3), np.float32)
        return (turned(train, 25_000) + noise) / 256, (turned(test, 25_000) + noise[::-1]) / 256

    return {
        "25,000 x 25,000": ("2GB", lambda: (turned(train, 25_000), turned(test, 25_000))),
        "25,000 x 25,000 in float32": ("2GB", floats),
        "25,000 x 25,000 in float32, mapped": ("1300MB", floats),
        "50,000 x 50,000": ("2GB", lambda: (turned(train, 50_000), turned(test, 50_000))),
        "50,000 x 26,032": ("2GB", lambda: (turned(train, 50_000), turned(test, 26_032))),
        "50,000 x 26,032 of SVHN": ("2GB", lambda: (turned(train, 50_000), turned(svhn, 26_032))),
        "50,000 x a shifted copy": ("2GB", shifted),
        "50,000 x 20 noisy images": ("2GB", collapsed),
        "100,000 x 100,000": ("4GB", hundred_thousand),
        "10,000 x 10,000 at 128 px": ("4GB", large),
        "10,000 x 10,000 at 128 px, mapped": ("700MB", large),
    }


def bare_product(x: np.ndarray, y: np.ndarray) -> float:
    """Seconds of `torch._int_mm` for all pairs, scaled up from stripes that fill a few seconds."""
    x, y = (s if s.dtype == np.uint8 else (256 * s).clip(0, 255).astype(np.uint8) for s in (x, y))
    left, right = (torch.from_numpy((s.reshape(len(s), -1) ^ 128).view(np.int8)) for s in (x, y))
    stripe = left[:2048]
    out = torch.empty(len(stripe), len(right), dtype=torch.int32)
    times = []
    for _ in range(4):
        start = time.perf_counter()
        torch._int_mm(stripe, right.T, out=out)
        times.append(time.perf_counter() - start)
    return min(times) * len(left) / len(stripe)


def qwd_command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "qwd", *map(str, arguments)]


def timed_run(*arguments: object) -> tuple[float, dict, str]:
    """The seconds, the JSON output and the peak memory of one command."""
    start = time.perf_counter()
    run = run_command(qwd_command(*arguments, "--json"))
    return time.perf_counter() - start, json.loads(run.output), f"{run.peak_bytes / 1e6:,.0f} MB"


def longest_wait_after_ctrl_c(files: list[Path], seconds: float) -> float:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    waits = []
    for share in (0.15, 0.4, 0.85, 0.9):
        with subprocess.Popen(
            qwd_command("distance", *files), stdout=subprocess.DEVNULL
        ) as process:
            time.sleep(share * seconds)
            start = time.perf_counter()
            process.send_signal(signal.SIGINT)
        waits.append(time.perf_counter() - start)
    return max(waits)


def time_case(name: str, budget: str, x: np.ndarray, y: np.ndarray, scratch: Path) -> None:
    files, proof = [scratch / "x.npy", scratch / "y.npy"], scratch / "proof.npz"
    np.save(files[0], x)
    np.save(files[1], y)
    product = bare_product(x, y)

    def report(label: str, *arguments: object) -> tuple[float, dict]:
        seconds, fields, peak = timed_run(*arguments, *files, "--memory", budget)
        row(label, budget, peak, duration(seconds), duration(product), f"{seconds / product:.1f}x")
        return seconds, fields

    seconds, fields = report(name, "distance", "--certificate", proof)
    if "shifted" in name:
        assert math.isclose(fields["distance"], 5 / 255 * math.sqrt(x[0].size), rel_tol=1e-9)
    if name == "25,000 x 25,000":
        _, on_cluster = report("the same, `--workers 2`", "distance", "--workers", 2)
        assert math.isclose(on_cluster["distance"], fields["distance"], rel_tol=1e-9)
        row(
            "longest wait after Ctrl-C",
            "",
            "",
            duration(longest_wait_after_ctrl_c(files, seconds)),
            "",
            "",
        )
    if name == "50,000 x 50,000":
        report("the same, `qwd verify`", "verify", proof)
        report("the same, `qwd compare`", "compare")


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--only", default="", help="a regular expression for the rows")
    options = arguments.parse_args()
    header("Sets", "Budget", "Peak", "Time", "Bare product", "Ratio")
    for name, (budget, make) in cases(options.data).items():
        if re.search(options.only, name):
            with tempfile.TemporaryDirectory() as scratch:
                time_case(name, budget, *make(), Path(scratch))


if __name__ == "__main__":
    main()
