"""`qwd distance` and `qwd verify`."""

import math
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..runtime import options
from ..runtime.commands import print_json
from ..runtime.files import check_output
from ..runtime.options import argument, option
from ..runtime.terminal import plain
from . import SETS
from .cluster import cluster

if TYPE_CHECKING:
    from ..images import ImageSet
    from ..solver import Transport

_NAMES = {1: "QWD", 2: "mean squared distance"}

_two_sets = options.together(
    argument("a", "A", "The first set."), argument("b", "B", "The second set.")
)


@click.command(short_help="Compute the exact distance between two sets.", epilog=SETS)
@_two_sets
@options.size
@option("--certificate", "FILE", "Save the proof as an .npz file, for `qwd verify`.")
@option("--power", "1|2", "2 uses squared distances.", type=click.Choice([1, 2]), default=1)
@option("--method", "auto|pot|cvxpy", "Solve with qwd (auto) or that library.", default="auto")
@options.reading
@options.resources
@options.json
def distance(
    a: Path,
    b: Path,
    size: str | None,
    certificate: Path | None,
    power: int,
    method: str,
    reading: dict[str, Any],
    memory: str | None,
    device: str,
    scheduler: str | None,
    workers: int | None,
    as_json: bool,
) -> None:
    """Compute the exact quaternion Wasserstein distance between two sets.

    It is the mean distance that an image must move to turn one set into the other. Blur lowers
    it, so to judge a generator use `qwd compare`.
    """
    from ..distances import read_sets, solve_sets, with_origin
    from ..images import Reading
    from ..solver import Resources

    if certificate:
        check_output(certificate, a, b)
    how = Reading(size, **reading)
    with cluster(scheduler, workers) as client:
        resources = Resources.checked(device, memory, client)
        x, y = read_sets(a, b, how, method, power, resources)
        result = solve_sets(x, y, power=power, method=method, resources=resources)
    try:  # a full disk must not lose the result, nor a closed pipe the certificate
        if as_json:
            print_json(_fields(result, x, y))
        else:
            _print_distance(result, x, y)
        sys.stdout.flush()
    finally:
        if certificate is not None:
            with_origin(result, x, y, how).save(certificate)
    if certificate is not None and not as_json:
        print(f"Certificate saved to {plain(certificate)}; check it with `qwd verify`.")


@click.command(short_help="Check the proof of a distance.", epilog=SETS)
@argument("certificate", "CERTIFICATE", "The file that `qwd distance --certificate` wrote.")
@_two_sets
@options.memory
@options.json
def verify(certificate: Path, a: Path, b: Path, memory: str | None, as_json: bool) -> None:
    """Check the proof of a distance, with code that is independent of the solver.

    Give the same two sets, in the same order. Exits with 1 if the proof does not hold.
    """
    from .. import verification

    outcome = verification.verify(certificate, a, b, memory=memory)
    if as_json:
        print_json(asdict(outcome))
    elif outcome:
        weights = "" if outcome.uniform else ", for the unequal weights in the certificate"
        print(f"Valid: the {_NAMES[outcome.power]} is {outcome.distance:.10g}{weights}.")
        if outcome.reading:  # the file chooses them, and they change what is measured
            chosen = ", ".join(f"{name} {value}" for name, value in outcome.reading.items())
            print(f"The sets were read as the certificate says: {plain(chosen)}.")
        print(f"No plan for these {outcome.n:,} x {outcome.m:,} members costs less.")
    else:
        print(f"Rejected: {plain(outcome.reason)}.")
    if not outcome:
        sys.exit(1)


def _grey_levels(result: "Transport", x: "ImageSet") -> float | None:
    """The difference in every channel of every pixel that would give this distance."""
    length = result.distance ** (1 / result.power)
    return 255 * length / math.sqrt(x.points.shape[1]) if x.image_shape else None


def _fields(result: "Transport", x: "ImageSet", y: "ImageSet") -> dict[str, object]:
    return {
        "distance": result.distance,
        "lower_bound": result.lower_bound,
        "power": result.power,
        "n": result.n,
        "m": result.m,
        "grey_levels": _grey_levels(result, x),
        "size": x.image_shape and x.image_shape[::-1],
        "resized": x.resized or y.resized,
        "ignored": x.ignored + y.ignored,
        "skipped": len(x.skipped) + len(y.skipped),
    }


def _print_distance(result: "Transport", x: "ImageSet", y: "ImageSet") -> None:
    levels = _grey_levels(result, x)
    in_levels = "" if levels is None else f"  ({levels:.3g} grey levels a channel, out of 255)"
    gap = result.duality_gap / (result.distance or 1)
    print(f"{_NAMES[result.power]} = {result.distance:.10g}{in_levels}")
    print(f"Proved optimal over all {result.n * result.m:,} pairs (relative gap {gap:.0e}).")
    for letter, members in (("A", x), ("B", y)):
        print(f"  {letter}  {plain(members.label)}: {plain(_describe(members))}")
    print("Blur lowers this number, so to judge or rank generators use `qwd compare`.")


def _describe(members: "ImageSet") -> str:
    if members.image_shape:
        height, width = members.image_shape
        how = ", centre-cropped and resized to" if members.resized else " of"
        notes = [f"{_count(len(members), 'image')}{how} {width}x{height}"]
    else:
        notes = [f"{_count(len(members), 'vector')} of dimension {members.points.shape[1]:,}"]
    if members.ignored:
        notes.append(f"{_count(members.ignored, 'other file')} ignored")
    if members.skipped:
        names = ", ".join(members.skipped[:3]) + (", ..." if len(members.skipped) > 3 else "")
        notes.append(f"{_count(len(members.skipped), 'unreadable file')} skipped ({names})")
    return "; ".join(notes)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
