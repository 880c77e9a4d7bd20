"""`qwd copies`: the images that two sets share, or that one set repeats."""

import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError
from ..runtime import options
from ..runtime.commands import print_json
from ..runtime.options import argument, option
from ..runtime.terminal import plain
from . import SETS
from .compare import check_outputs

if TYPE_CHECKING:
    from ..copies import Copies

_LISTED = 5  # pairs on the terminal


@click.command(epilog=SETS)
@argument("a", "A", "The set of originals, such as a training set.")
@argument("b", "[B]", "The set to search for copies of them. Without it, repeats in A are found.")
@option("--out", "PAIRS.csv", "List each original and its copy by file name.", type=Path)
@option("--report", "PAGE.html", "Write a page that shows pairs side by side.", type=Path)
@option(
    "--fail-above", "N|P%", "Exit with 1 if there are more copies than N, or than a share like 1%."
)
@option("--features", "MODEL", "Let a network, such as dinov2, suggest more pairs to check.")
@option("--device", "auto|cpu|cuda", "Where that network runs.", default="auto")
@options.memory
@options.reading
@options.json
def copies(
    a: Path,
    b: Path | None,
    out: Path | None,
    report: Path | None,
    fail_above: str | None,
    reading: dict[str, Any],
    as_json: bool,
    **settings: Any,
) -> None:
    """Find leaked, memorised or repeated images.

    Copies may be mirrored, turned, shifted, cropped, rescaled, compressed, noisy, blurred, relit,
    recoloured or marked. The images may have any sizes.
    """
    from ..copies import find_copies

    limit, is_share = _parse_limit(fail_above)
    outputs = {name: path for name, path in (("out", out), ("report", report)) if path}
    check_outputs(outputs, list(filter(None, (a, b))))
    found = find_copies(a, b, **reading, **settings)
    try:
        if out:
            found.save_pairs(out)
        if report:
            found.save_report(report)
    finally:  # a full disk must not cost the answer
        if as_json:
            print_json(found.to_dict())
        else:
            _print(found)
    for output in [] if as_json else outputs.values():
        print(f"Wrote {plain(output)}")
    if (100 * found.count / found.sizes[1] if is_share else found.count) > limit:
        print(f"Failed: more copies than --fail-above {plain(fail_above)}.", file=sys.stderr)
        sys.exit(1)


def _parse_limit(text: str | None) -> tuple[float, bool]:
    """The limit, and whether it is a percentage."""
    if text is None:
        return math.inf, False
    number, is_share = text.strip().removesuffix("%").strip(), text.strip().endswith("%")
    if not (number.replace(".", "", 1) if is_share else number).isdecimal():
        raise InputError(
            f"--fail-above takes a count such as 0, or a share such as 1%, not {text!r}."
        )
    return float(number), is_share


def _print(found: "Copies") -> None:
    from ..reporting.copies import details, table

    roles = ["Set"] if found.within else ["First set ", "Second set"]
    for role, one in zip(roles, found.sets, strict=False):
        print(f"{role}  {plain(one.label)} ({len(one):,})")
    print("", found.message, *map(plain, details(found)), sep="\n")
    header, *rows = table(found)
    if rows:
        shown = [[plain(cell) for cell in row[:4]] for row in [header, *rows[:_LISTED]]]
        widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
        print("", *("  ".join(map(str.ljust, row, widths)).rstrip() for row in shown), sep="\n")
    if len(rows) > _LISTED:
        print(f"... and {len(rows) - _LISTED:,} more. --out lists them, and --report shows them.")
