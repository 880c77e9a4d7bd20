"""A comparison or a ranking as text on a terminal."""

import textwrap

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from ..comparison import Comparison, Ranking
from ..runtime.terminal import plain
from . import tables, wording

_STYLES = {"indistinguishable": "green", "different": "red", "copied": "magenta", None: "yellow"}


def print_comparison(result: Comparison) -> None:
    """The verdict, the figures and the findings; then what they were measured on."""
    console = _console()
    console.print(plain(result.message), style=f"bold {_STYLES[result.verdict]}", soft_wrap=True)
    if figures := wording.figures(result):
        console.print()
        _print_figures(console, figures)
    if findings := result.findings:
        console.print()
        _print_list(console, findings)
    console.print()
    for role, found in zip(("Reference", "Candidate"), result.sets, strict=True):
        _print_detail(console, f"{role}  {found.label} ({len(found):,} {wording.members(result)})")
    _print_training_set(console, result)
    if result.protocol:
        _print_detail(console, f"Protocol   {result.protocol}")
    _print_detail(
        console, f"Distance   {result.distance:.10g} (exact; it favours blur, unlike the score)"
    )
    for note in result.notes:
        _print_detail(console, note)


def print_ranking(ranking: Ranking) -> None:
    """The best, a row for each candidate, and then the findings on each."""
    console, ranked = _console(), list(zip(ranking.ranks, ranking, strict=True))
    console.print(plain(wording.winners(ranked)), style="bold", soft_wrap=True)
    headings, *rows = tables.ranking_table(ranked)
    columns = list(zip(headings, *([plain(cell) for cell in row] for row in rows), strict=True))
    widths = [max(map(cell_len, column)) for column in columns]
    console.print()
    styles = ["bold", *(_STYLES[result.verdict] for result in ranking)]
    for cells, style in zip(zip(*columns, strict=True), styles, strict=True):
        padded = map(_padded, cells, widths, headings)
        console.print("  ".join(padded).rstrip(), style=style, soft_wrap=True)
    console.print()
    console.print(plain(tables.key(ranked)), style="dim")
    for result in ranking:
        if lines := wording.faults(result) + wording.candidate_notes(result):
            console.print(f"\n{plain(result.labels[1])}", style="bold", soft_wrap=True)
            _print_list(console, lines)
    console.print()
    best = ranking[0]
    _print_detail(console, f"Reference  {best.labels[0]} ({best.n:,} {wording.members(best)})")
    _print_training_set(console, best)
    for note in wording.reference_notes(best):
        _print_detail(console, note)


def _console() -> Console:
    return Console(markup=False, emoji=False, highlight=False)


def _padded(cell: str, width: int, heading: str) -> str:
    """Cells are never folded or cut, so that a name can be copied."""
    room = " " * (width - cell_len(cell))
    return cell + room if heading in tables.TEXT_COLUMNS else room + cell


def _print_figures(console: Console, figures: list[tuple[str, str, str]]) -> None:
    names, values = (max(len(row[place]) for row in figures) for place in (0, 1))
    for name, value, meaning in figures:
        parts = f"  {name:{names}}  ", (f"{value:{values}}  ", "bold"), (plain(meaning), "dim")
        console.print(Text.assemble(*parts), soft_wrap=True)


def _print_list(console: Console, lines: list[str]) -> None:
    width = max(console.width, 20)
    for line in lines:
        filled = textwrap.fill(plain(line), width, initial_indent="  - ", subsequent_indent="    ")
        console.print(filled, soft_wrap=True)


def _print_training_set(console: Console, result: Comparison) -> None:
    if result.train is not None:
        _print_detail(console, f"Training   {result.train.label} ({len(result.train):,})")


def _print_detail(console: Console, line: str) -> None:
    console.print(plain(line), style="dim", soft_wrap=True)
