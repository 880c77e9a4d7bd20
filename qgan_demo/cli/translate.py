"""`qgan translate`."""

from pathlib import Path
from typing import Annotated

import typer

from qwd.cli.common import Json, Layout, SkipUnreadable, ValueRange, check_output

from .options import Device, Out, Seed, option, reading, report_written, require_torch


def translate(
    run: Annotated[Path, typer.Argument(help="The folder of a stargan run.")],
    images: Annotated[Path, typer.Argument(help="An image, or any set of images.")],
    to: Annotated[str, option("The domain to translate into.", "DOMAIN")],
    out: Out,
    reference: Annotated[
        Path | None, option("Take the style of this image, or of each in a set.", "IMAGE")
    ] = None,
    styles: Annotated[int | None, option("Random styles for each image. Default: 1.")] = None,
    seed: Seed = 0,
    device: Device = "auto",
    skip_unreadable: SkipUnreadable = False,
    value_range: ValueRange = None,
    layout: Layout = None,
    json: Json = False,
) -> None:
    """Translate images into a domain, in random styles or in those of reference images."""
    require_torch("translate")
    from ..pictures import check_destination, save_images

    check_destination(out, 1)
    if out.is_file():
        check_output(out, images, reference or images)
    from .. import translation

    result = translation.translate(
        run,
        images,
        to,
        reference=reference,
        styles=styles,
        seed=seed,
        reading=reading(skip_unreadable, value_range, layout),
        device=device,
    )
    save_images(result.images, out, result.labels(), result.picture)
    report_written(out, len(result.images), json, len(result.sources.skipped))
