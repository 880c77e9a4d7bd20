"""Options, output and error handling that all commands share."""

import json
import sys
from collections.abc import Mapping
from typing import Annotated

import typer

from ..errors import InputError, SolverError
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
    str | None, typer.Option(metavar="NHWC|NCHW", help="Axis order of arrays, where ambiguous.")
]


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
    try:
        app()
    except (InputError, OSError, SolverError) as error:
        print(f"Error: {plain(error)}", file=sys.stderr)
        sys.exit(1 if isinstance(error, SolverError) else 2)
