"""`qgan sample`."""

from pathlib import Path
from typing import Annotated

import typer

from qwd.cli.common import Json, print_json
from qwd.terminal import plain

from .options import Device, Seed, option, require_torch


def sample(
    run: Annotated[Path, typer.Argument(help="The folder of a run.")],
    out: Annotated[Path, option("A new folder, an .npz file or a .png grid.", "PATH")],
    count: Annotated[int, option("Images to draw.")] = 64,
    seed: Seed = 0,
    device: Device = "auto",
    json: Json = False,
) -> None:
    """Draw images from a trained run."""
    require_torch("sample")
    from ..pictures import check_output, save_images

    check_output(out, count)
    from ..sampling import sample as draw

    save_images(draw(run, count, seed=seed, device=device), out)
    if json:
        print_json({"out": str(out), "count": count})
    else:
        print(f"Wrote {count:,} image{'s' * (count != 1)} to {plain(out)}")
