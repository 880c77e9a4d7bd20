"""What the commands of `qgan` share."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from qwd.cli.common import print_json
from qwd.errors import require_extra
from qwd.terminal import plain

Data = Annotated[
    Path | None,
    typer.Argument(
        metavar="[DATA]",
        help="A folder, zip, tar, .npy, .npz or SVHN's .mat. Default: built-in house numbers.",
    ),
]
Device = Annotated[str, typer.Option(metavar="auto|cpu|cuda|mps", help="Where to compute.")]
CudaGraph = Annotated[
    bool, typer.Option("--cuda-graph", help="Launch each step as one recorded CUDA graph.")
]
Seed = Annotated[int, typer.Option(metavar="N", help="Seed of all random choices.")]
Out = Annotated[
    Path, typer.Option(metavar="PATH", help="A new folder, an .npz file or a .png grid.")
]


def option(description: str, metavar: str = "N") -> Any:
    return typer.Option(metavar=metavar, help=description)


def require_torch(command: str, *more: str) -> None:
    require_extra("gan", f"qgan {command}", "torch", "safetensors", *more)


def given(values: Mapping[str, Any]) -> dict[str, Any]:
    """The options that the user typed."""
    return {name: value for name, value in values.items() if value is not None}


def reading(skip_unreadable: bool, value_range: Any, layout: str | None) -> dict[str, Any]:
    """The options for `qwd.load_images`."""
    return given(
        {"skip_unreadable": skip_unreadable or None, "value_range": value_range, "layout": layout}
    )


def report_written(out: Path, count: int, json: bool, skipped: int = 0) -> None:
    if json:
        print_json({"out": str(out), "count": count} | given({"skipped": skipped or None}))
    else:
        note = f" (unreadable files skipped: {skipped:,})" if skipped else ""
        print(f"Wrote {count:,} image{'s' * (count != 1)} to {plain(out)}{note}")


def unused_folder(name: str) -> Path:
    """runs/NAME-1, or the next number that is free."""
    number = 1
    while (folder := Path("runs", f"{name}-{number}")).exists():
        number += 1
    return folder


@contextmanager
def resumable(command: str, folder: Path, marker: str) -> Iterator[None]:
    """On Ctrl-C, say how to go on, if the file `marker` shows that there is work to keep."""
    import shlex

    try:
        yield
    except KeyboardInterrupt as stop:
        if (folder / marker).exists():
            line = f"qgan {command} --out {shlex.quote(str(folder))} --resume"
            print(f"\n{str(stop) or 'Stopped.'} Continue with: {plain(line)}", file=sys.stderr)
        raise typer.Exit(130) from None
