"""The self-contained HTML page, and the summary that a notebook shows."""

import numpy as np

from ..comparison.result import Comparison, Ranked
from ..runtime.files import StrPath
from . import exhibits, findings, pages, tables, wording

_LEVELS_A_BAR = 4


def save_report(ranked: Ranked, path: StrPath) -> None:
    pages.save_page(path, "report.html", *tables.inputs(ranked), **_values(ranked))


def notebook_html(ranked: Ranked) -> str:
    return pages.render("notebook.html", **_values(ranked))


def _values(ranked: Ranked) -> dict[str, object]:
    modules = {"wording": wording, "findings": findings, "tables": tables, "exhibits": exhibits}
    return {"ranked": ranked, "outlines": _outlines, **modules}


def _outlines(result: Comparison, channel: int) -> list[str]:
    """The SVG points of both sets' histograms, in a box of 256 x 100."""
    assert result.channel_histograms is not None
    bars = result.channel_histograms[:, channel].reshape(2, -1, _LEVELS_A_BAR).sum(axis=2)
    tops = (100 - 98 * bars / bars.max()).repeat(2, axis=1)
    edges = np.arange(0, 257, _LEVELS_A_BAR).repeat(2)[1:-1]
    return [" ".join(f"{x},{y:.1f}" for x, y in zip(edges, side, strict=True)) for side in tops]
