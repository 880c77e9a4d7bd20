"""`qgan sample`."""

from pathlib import Path
from typing import Annotated

import typer

from qwd.cli.common import Json

from .options import Device, Out, Seed, option, report_written, require_torch


def sample(
    run: Annotated[Path, typer.Argument(help="The folder of a run.")],
    out: Out,
    count: Annotated[int, option("Images to draw.")] = 64,
    seed: Seed = 0,
    device: Device = "auto",
    json: Json = False,
) -> None:
    """Draw images from a trained run."""
    require_torch("sample")
    from ..pictures import check_destination, save_images

    check_destination(out, count)
    from ..sampling import sample as draw

    save_images(draw(run, count, seed=seed, device=device), out)
    report_written(out, count, json)
