"""`qwd demo`: the main job on the built-in sample set."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..errors import InputError
from ..runtime.files import atomic_folder, check_output
from ..runtime.options import option
from ..runtime.terminal import plain

if TYPE_CHECKING:
    from ..images import ImageSet

_COUNT = 500
_BLUR = 1.0


@click.command(short_help="Try qwd on built-in images.")
@option("--report", "OUT.html", "Write a page that shows how the blurred set differs.", type=Path)
@option("--out", "FOLDER", "Save the sets real, fresh and blurred in this new folder.")
def demo(report: Path | None, out: Path | None) -> None:
    """Draw house numbers, and compare them with a fresh sample and with a blurred one."""
    from ..comparison import compare
    from ..reporting.terminal import print_comparison

    if report:
        check_output(report)
    if out is not None:
        if out.exists():
            raise InputError(f"{out} exists already. Give --out the name of a new folder.")
        out.parent.mkdir(parents=True, exist_ok=True)
        check_output(out)
    print("Drawing house numbers.")
    real, *candidates = sets = _draw_sets()
    if out is not None:
        _save(sets, out)
    results = [compare(real, candidate) for candidate in candidates]
    for result in results:
        print(f"\n$ qwd compare {' '.join(result.labels)}")
        print_comparison(result)
    if results[1].distance < results[0].distance:
        fresh, blurred = (f"{result.distance:.3g}" for result in results)
        print(f"\nThe raw distance prefers the blurred set, at {blurred} against {fresh}.")
        print("That is why qwd compare ranks by the score.")
    if report is not None:
        results[1].save_report(report)
    for output in filter(None, (out, report)):
        print(f"Wrote {plain(output)}")


def _draw_sets() -> list["ImageSet"]:
    import numpy as np
    from PIL import Image, ImageFilter

    from ..images import ImageSet, house_numbers

    real, fresh = np.split(house_numbers(2 * _COUNT), 2)
    blur = ImageFilter.GaussianBlur(_BLUR)
    blurred = np.stack([np.asarray(Image.fromarray(image).filter(blur)) for image in fresh])
    names = [f"{number:03}.png" for number in range(_COUNT)]
    sets = {"real": real, "fresh": fresh, "blurred": blurred}
    return [ImageSet(pixels, names, label=label) for label, pixels in sets.items()]


def _save(sets: list["ImageSet"], out: Path) -> None:
    from PIL import Image

    with atomic_folder(out) as staging:
        for images in sets:
            (folder := staging / images.label).mkdir()
            for name, pixels in zip(images.names, images.pixels, strict=True):
                Image.fromarray(pixels).save(folder / name)
