"""What all benchmarks share: a command line, a timer and a Markdown table."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

Result = TypeVar("Result")


def parser(description: str | None, *, needs_data: bool = True) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    if needs_data:
        arguments.add_argument("data", type=Path, help="folder of the public data sets")
    return arguments


def measure(job: Callable[[], Result], *, seconds: float = 2.0) -> tuple[float, Result]:
    """The median time of `job`, repeated for about `seconds`, and its result."""
    times: list[float] = []
    deadline = time.perf_counter() + seconds
    while not times or time.perf_counter() < deadline:
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return statistics.median(times), result


def race(jobs, seconds, device):
    """Median times of jobs that take turns, so that a drifting machine treats all alike."""
    times = {name: [] for name in jobs}
    deadline = time.perf_counter() + seconds
    while time.perf_counter() < deadline or min(map(len, times.values())) < 4:
        for name, job in jobs.items():
            for _ in range(2):  # the first pass refills the caches
                start = time.perf_counter()
                job()
                if device != "cpu":
                    sys.modules["torch"].accelerator.synchronize()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(values) for name, values in times.items()}


class Run(NamedTuple):
    output: str
    peak_bytes: int


# A child inherits its parent's peak memory, so a small process starts the command and reports.
_LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(os.waitstatus_to_exitcode(status))
"""


def run_command(command: Sequence[object]) -> Run:
    """Run a command; return what it printed, and the peak memory of its largest process."""
    launcher = [sys.executable, "-SE", "-c", _LAUNCHER, *map(str, command)]
    printed = subprocess.run(launcher, check=True, stdout=subprocess.PIPE, text=True).stdout
    output, _, peak = printed.rstrip().rpartition("\n")
    return Run(output, int(peak))


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.1 else f"{seconds:.3g} s"


def header(*columns: str) -> None:
    print(f"\n{os.cpu_count()} cores")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
