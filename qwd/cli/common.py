"""Output and error handling that all commands share."""

import gc
import io
import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from ..errors import InputError, SolverError, require_extra
from ..files import check_writable
from ..terminal import plain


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


class App(click.Group):
    """Commands that are listed in the order given, and that exit with 130 on Ctrl-C."""

    def __init__(self, description: str, commands: list[click.Command]) -> None:
        settings = {"help_option_names": ["-h", "--help"], "show_default": True}
        super().__init__(commands=commands, help=description, context_settings=settings)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            sys.exit(130)


def print_json(fields: Mapping[str, object]) -> None:
    """Print strict JSON: callers say how an infinite value is spelt."""
    print(json.dumps(fields, allow_nan=False))


def run(app: App) -> None:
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
    except ImportError as error:
        print(f"Error: {plain(error)}. Check the installation, and any ulimit.", file=sys.stderr)
        sys.exit(2)
    except MemoryError as error:
        advice = "Allow more, or give smaller or fewer images, or --memory if the command has it."
        print(f"Error: Out of memory ({plain(error) or 'no details'}). {advice}", file=sys.stderr)
        sys.exit(2)
    finally:
        if "triton" not in sys.modules:  # it would report its frozen objects as leaks
            gc.freeze()
