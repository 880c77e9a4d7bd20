"""The caller's reading options, checked once."""

import math
import operator
import re
from dataclasses import dataclass
from typing import Any

from ..errors import InputError
from .limits import MAX_PIXELS
from .storage import Budget

Size = int | tuple[int, int] | str
LAYOUTS = ("NHWC", "NCHW", "HWCN", "NHW", "HWC", "CHW")


@dataclass(slots=True)
class Options:
    shape: tuple[int, int] | None  # (H, W), in the order of arrays
    value_range: tuple[float, float] | None
    layout: str | None
    skip_unreadable: bool
    budget: Budget
    eight_bit: bool = False  # whether float images are rounded


def check_options(
    size: Size | None,
    value_range: Any,
    layout: Any,
    skip_unreadable: bool,
    memory: int | str | None,
) -> Options:
    return Options(
        None if size is None else parse_size(size)[::-1],
        None if value_range is None else _parse_range(value_range),
        None if layout is None else _parse_layout(layout),
        skip_unreadable,
        Budget(memory),
    )


def parse_size(size: Size) -> tuple[int, int]:
    """The (width, height) that `size` stands for.

    >>> parse_size(32), parse_size("64x48"), parse_size((64, 48))
    ((32, 32), (64, 48), (64, 48))
    """
    sides: Any = size
    try:
        if isinstance(size, str):
            sides = [int(side) for side in re.split("[xX×]", size)]
        sides = list(sides) if hasattr(sides, "__len__") else [sides]
        width, height = map(operator.index, sides * 2 if len(sides) == 1 else sides)
    except (TypeError, ValueError):
        width = height = 0
    if min(width, height) < 1 or isinstance(size, bool):
        raise InputError(
            f"size must be a positive whole number, or a width and a height such as 64x48, "
            f"not {size!r}."
        )
    if width * height > MAX_PIXELS:
        raise InputError(f"size {width}x{height} is above the limit of {MAX_PIXELS:,} pixels.")
    return width, height


def _parse_range(value_range: Any) -> tuple[float, float]:
    try:
        low, high = map(float, value_range)
    except (TypeError, ValueError):
        low = high = math.nan
    if not 0 < high - low < math.inf:
        raise InputError(
            "value_range must be the values of black and white, the lower first, "
            f"such as (-1, 1) or (0, 255), not {value_range!r}."
        )
    return low, high


def _parse_layout(layout: Any) -> str:
    if str(layout).upper() not in LAYOUTS:
        raise InputError(f"layout must be one of {', '.join(LAYOUTS)}, not {layout!r}.")
    return str(layout).upper()
