"""Arguments and options that several commands take."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Command = Callable[..., None]
Decorator = Callable[[Command], Command]

_TYPES = {"N": int, "X": float, "FILE": Path, "FOLDER": Path, "PATH": Path, "RUN": Path}


def argument(name: str, metavar: str, description: str, **more: Any) -> Decorator:
    """A path, which may be left out if its `metavar` is in brackets."""
    required = not metavar.startswith("[")
    return click.argument(
        name, type=Path, metavar=metavar, help=description, required=required, **more
    )


def option(name: str, metavar: str, description: str, **more: Any) -> Decorator:
    """An option whose type follows from its `metavar`, unless it is given."""
    more.setdefault("type", _TYPES.get(metavar, str))
    return click.option(name, metavar=metavar, help=description, **more)


def flag(name: str, description: str) -> Decorator:
    return click.option(name, is_flag=True, help=description)


def together(*decorators: Decorator) -> Decorator:
    return lambda command: functools.reduce(lambda done, add: add(done), decorators[::-1], command)


json = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object instead of text."
)
size = option("--size", "N|WxH", "Centre-crop and resize every image to this size.")
memory = option(
    "--memory", "SIZE", "The most memory to use, such as 2GB. Default: 3/4 of what is free."
)
resources = together(
    memory,
    option(
        "--device",
        "auto|cpu|cuda",
        "Use the CPU or a GPU; auto takes a GPU where it helps.",
        default="auto",
    ),
    option("--scheduler", "ADDRESS", "Share the work with the Dask cluster at this address."),
    option("--workers", "N", "Share the work among N Dask workers on this machine."),
)


def reading(command: Command) -> Command:
    """The options of `load_images`. Those that are typed arrive as the dict `reading`."""

    @flag("--skip-unreadable", "Skip broken image files instead of stopping.")
    @option(
        "--value-range",
        "LOW HIGH",
        "The values of black and white in your arrays, such as -1 1. Default for floats: 0 1.",
        type=(float, float),
    )
    @flag("--clip", "Clip values that overshoot black or white.")
    @option(
        "--layout",
        "WORD",
        "The order of an array's axes, such as NCHW. An error asks for it when needed.",
    )
    @functools.wraps(command)
    def gathering(**values: Any) -> None:
        names = ("skip_unreadable", "value_range", "layout", "clip")
        typed = {name: values.pop(name) for name in names}
        command(**values, reading={k: v for k, v in typed.items() if v not in (None, False)})

    return gathering
