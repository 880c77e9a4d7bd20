"""What all benchmarks share: a command line, a timer and a Markdown table."""

import argparse
import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")


def parser(description: str | None, *, needs_data: bool = True) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    if needs_data:
        arguments.add_argument("data", type=Path, help="folder of the public data sets")
    return arguments


def measure(job: Callable[[], Result], *, seconds: float = 2.0) -> tuple[float, Result]:
    """The median time of `job`, repeated for about `seconds`, and its result."""
    times: list[float] = []
    while sum(times) < seconds:
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return statistics.median(times), result


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.1 else f"{seconds:.3g} s"


def header(*columns: str) -> None:
    print(f"\n{os.cpu_count()} cores")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
