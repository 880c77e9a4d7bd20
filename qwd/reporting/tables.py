"""The table of scores: for the terminal and the report, and as Markdown, CSV or LaTeX."""

import re
from pathlib import Path

from ..comparison.result import Comparison, Ranked
from ..errors import InputError
from ..runtime.files import StrPath, atomic_write
from ..runtime.terminal import plain
from . import wording
from .spreadsheets import save_csv

Rows = list[tuple[str, ...]]

TEXT_COLUMNS = ("Candidate", "Verdict")  # the others hold figures
_FORMATS = (".md", ".csv", ".tex")
_CSV_FIELDS = (
    *("verdict", "score", "standard_error", "precision", "coverage", "frechet_distance"),
    *("n", "m", "protocol", "comparable", "reference_digest"),
)
_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "†": r"$^\dagger$",
    "é": r"\'e",
}


def ranking_table(ranked: Ranked) -> Rows:
    """A row of headings, then a row for each candidate."""
    cells = [{"Rank": str(rank), **_cells(result)} for rank, result in ranked]
    names = max((list(row) for row in cells), key=len)
    if any(result.copies.count for _, result in ranked):
        names.append("Copies")
    for row, (_, result) in zip(cells, ranked, strict=True):
        row["Copies"] = f"{result.copies.count:,}"
    return [tuple(names), *(tuple(row.get(name, "") for name in names) for row in cells)]


def key(ranked: Ranked) -> str:
    """How to read the table."""
    scored = [result for _, result in ranked if result.measures]
    if not scored:
        return ""
    first = max(scored, key=lambda result: result.comparable)
    coverages = [f"{result.real_coverage:.2f}" for result in scored]
    coverage = " to ".join(sorted({min(coverages), max(coverages)}))
    small = f" † Scores that are {wording.not_comparable(first)}."
    small *= any(not result.comparable for result in scored)
    copied = " A copied set ranks last." * any(r.verdict == "copied" for r in scored)
    return (
        f"Scores ± one standard error, under protocol {first.protocol}; lower is better, and equal "
        f"ranks are ties. A fresh sample of the reference would get score 0, precision "
        f"{first.real_precision:.2f} and coverage {coverage}.{copied}{small}"
    )


def table_format(path: StrPath) -> str:
    if (suffix := Path(path).suffix.lower()) not in _FORMATS:
        raise InputError(f"The table's name must end in .md, .csv or .tex, unlike {path}.")
    return suffix


def save_table(ranked: Ranked, path: StrPath) -> None:
    suffix = table_format(path)
    if suffix == ".csv":
        rows = [
            (rank, r.labels[1], *(getattr(r, name) for name in _CSV_FIELDS), r.copies.count)
            for rank, r in ranked
        ]
        save_csv(path, [("rank", "candidate", *_CSV_FIELDS, "copies"), *rows], *inputs(ranked))
        return
    text = (_markdown if suffix == ".md" else _latex)(ranking_table(ranked), key(ranked))
    with atomic_write(path, *inputs(ranked)) as file:
        file.write(text.encode())


def inputs(ranked: Ranked) -> list[Path]:
    """The files and folders that no output may replace."""
    sets = [found for _, result in ranked for found in (*result.sets, result.train)]
    return list(dict.fromkeys(path for found in sets if found is not None for path in found.paths))


def _cells(result: Comparison) -> dict[str, str]:
    cells = {"Candidate": result.labels[1]}
    cells |= {name.split()[0]: value for name, value, _ in wording.figures(result)}
    if result.measures and not result.comparable:
        cells["Score"] += "†"
    return cells | {"Verdict": result.verdict or "too small"}


def _markdown(rows: Rows, caption: str) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&$~@]", r"\\\g<0>", plain(text))

    rules = [":--" if name in TEXT_COLUMNS else "--:" for name in rows[0]]
    head, *body = ([escaped(cell) for cell in row] for row in rows)
    lines = [f"| {' | '.join(row)} |" for row in (head, rules, *body)]
    return "\n".join([*lines, "", escaped(caption), ""])


def _latex(rows: Rows, caption: str) -> str:
    def escaped(text: str) -> str:
        return plain(text).translate(str.maketrans(_LATEX))

    columns = "".join("l" if name in TEXT_COLUMNS else "r" for name in rows[0])
    head, *body = (" & ".join(map(escaped, row)) + r" \\" for row in rows)
    table = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", head, r"\hline", *body, r"\hline"]
    return "\n".join([f"% {plain(caption)}", *table, r"\end{tabular}", ""])
