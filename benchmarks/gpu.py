"""Every CUDA test, and each job that uses a GPU beside the CPU. It needs no outside data."""

import math
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
import timm
import torch

import qwd
from qgan_demo import Config
from qwd.runtime import hub

from .harness import duration, header, measure, parser, row
from .sets import turned
from .training import step_seconds

_DEVICES = "cpu", "cuda"
_ROOT = Path(__file__).parent.parent


def cuda_tests() -> bool:
    files = [
        path for path in _ROOT.glob("tests/**/test_*.py") if "cuda" in path.read_text().lower()
    ]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "pytest", "-q", "-n", "4", "-k", "cuda", "--tb=short", *files]
    return subprocess.run(command, cwd=_ROOT, env=one_thread, check=False).returncode == 0


def on_both(name: str, job: Callable[[str], float], tolerance: float) -> None:
    """Time `job` on each device, and check that their results agree."""
    times, values = zip(*(measure(partial(job, d), seconds=1) for d in _DEVICES), strict=True)
    assert math.isclose(*values, rel_tol=tolerance), (name, values)
    report(name, *times)


def report(name: str, on_cpu: float, on_gpu: float) -> None:
    row(name, duration(on_cpu), duration(on_gpu), f"{on_cpu / on_gpu:.1f}x")


def time_distances(x: np.ndarray, y: np.ndarray) -> None:
    def distance(count: int, floats: bool, device: str) -> float:
        return qwd.distance(*(s[:count] for s in (as_floats if floats else sets)), device=device)

    sets = turned(x, 50_000), turned(y, 50_000)
    as_floats = [s[:20_000] / np.float32(256) for s in sets]
    for device in _DEVICES:  # compiles, and starts CUDA
        distance(7000, False, device), distance(7000, True, device)
    for count in (10_000, 50_000):
        on_both(f"The distance, {count:,} a side", partial(distance, count, False), 1e-9)
    on_both("The distance, 20,000 float images", partial(distance, 20_000, True), 1e-9)


def time_losses(x: np.ndarray, y: np.ndarray) -> None:
    for size in (256, 4096):
        batches = {d: [torch.tensor(s[:size], device=d) / 255 for s in (x, y)] for d in _DEVICES}
        on_both(
            f"`qwd.loss`, {size:,}", lambda device, b=batches: qwd.loss(*b[device]).item(), 1e-5
        )


def untrained(name: str, **options: object) -> tuple[torch.nn.Module, str]:
    """Random weights take as long as trained ones, and need no download."""
    torch.manual_seed(0)
    network = timm.create_model(name.replace("dinov2", "vit_small_patch14_dinov2"), **options)
    return network.eval().requires_grad_(False), name


def time_features(images: np.ndarray) -> None:
    extract = {device: qwd.feature_extractor("dinov2", device=device) for device in _DEVICES}
    extract["cuda"](images[:256])

    def length(device: str) -> float:
        return float(np.linalg.norm(extract[device](images[:256]).astype(float)))

    on_both("DINOv2 features of 256 images", length, 1e-5)


def time_steps() -> None:
    for name, config in {
        "Algorithm 1": Config.of(),
        "`best`": Config.of(preset="best"),
        "the translator's `best`": Config.of("stargan", "best", domains=("a", "b")),
    }.items():
        report(f"A step of {name}", *(step_seconds(device, config) for device in _DEVICES))


def main() -> None:
    parser(__doc__, needs_data=False).parse_args()
    if not torch.cuda.is_available():
        sys.exit("torch finds no CUDA device.")
    passed = cuda_tests()
    print(f"\n{torch.cuda.get_device_name()}, torch {torch.__version__}")
    header("Job", "CPU", "GPU", "Gain")
    x, y = (qwd.house_numbers(12_500, seed=seed) for seed in (0, 1))
    time_distances(x, y)
    time_losses(x, y)
    with mock.patch.object(hub, "load_model", untrained):
        time_features(x)
        time_steps()
    sys.exit(0 if passed else "Some CUDA tests failed.")


if __name__ == "__main__":
    main()
