"""Options, output and error handling that all commands share."""

import gc
import io
import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import InputError, SolverError, require_extra
from ..files import check_writable
from ..terminal import plain

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of text.")]
Size = Annotated[
    str | None,
    typer.Option(metavar="N|WxH", help="Centre-crop and resize every image to this size."),
]
SkipUnreadable = Annotated[
    bool, typer.Option("--skip-unreadable", help="Count and pass over broken image files.")
]
ValueRange = Annotated[
    tuple[float, float] | None,
    typer.Option(metavar="LOW HIGH", help="Black and white in float arrays. Default: 0 1."),
]
Layout = Annotated[
    str | None,
    typer.Option(metavar="AXES", help="Axis order of arrays where ambiguous: NHWC, NCHW, NHW..."),
]
Memory = Annotated[
    str | None,
    typer.Option(metavar="2GB", help="Bound the process's memory. Default: 3/4 of what is free."),
]
Device = Annotated[str, typer.Option(metavar="auto|cpu|cuda", help="Where the sweeps run.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Sweep on this Dask cluster's workers.")
]
Workers = Annotated[
    int | None, typer.Option(metavar="N", min=1, help="Sweep on a local Dask cluster of N workers.")
]


@contextmanager
def cluster(scheduler: str | None, workers: int | None) -> Iterator[Any]:
    """The Dask client that the options ask for, or None."""
    if scheduler is None and workers is None:
        yield None
        return
    if scheduler is not None and workers is not None:
        raise InputError("Give --scheduler for a running cluster or --workers for a new one.")
    require_extra("dask", "A cluster", "distributed")
    from ..solver.cluster import connect

    with connect(scheduler, workers) as client:
        yield client


def check_output(path: Path | None, *inputs: Path) -> None:
    """Refuse, before any work, an output file that cannot be written or would replace an input."""
    if path is None:
        return
    check_writable(path)
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path} is one of the inputs. Give the output another name.")


def new_app(description: str) -> typer.Typer:
    """A command group with plain help, which prints without loading Rich."""
    return typer.Typer(
        help=description,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def print_json(fields: Mapping[str, object]) -> None:
    """Print strict JSON: callers say how an infinite value is spelt."""
    print(json.dumps(fields, allow_nan=False))


def run(app: typer.Typer) -> None:
    """Run `app`. A user's mistake is one message and exit status 2; a failed proof is 1."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # not every encoding has ± and √
        sys.stdout.reconfigure(errors="backslashreplace")
    # Collecting among the libraries' long-lived objects slows both their import and the exit.
    gc.set_threshold(50_000)
    try:
        app()
    except (InputError, OSError, SolverError) as error:
        print(f"Error: {plain(error)}", file=sys.stderr)
        sys.exit(1 if isinstance(error, SolverError) else 2)
    except MemoryError as error:
        advice = "Give smaller or fewer images, or a bound with --memory where the command has it."
        print(f"Error: Out of memory ({plain(error) or 'no details'}). {advice}", file=sys.stderr)
        sys.exit(2)
    finally:
        if "triton" not in sys.modules:  # it would report its frozen objects as leaks
            gc.freeze()
