"""What `qwd duality` prints."""

from __future__ import annotations

import math
import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields, is_dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from ..qlp.numbers import PARTS
from ..runtime.commands import print_json

if TYPE_CHECKING:
    from ..qlp import QLP, Duality, Farkas, Statement, Survey

_PAPER = (
    'Jia et al., "A Novel Wasserstein Quaternion Generative Adversarial Network for Color Image '
    'Generation"'
)
_STRICT_AND_WEAK = (
    "The strict reading of q > 0 asks for four positive parts, and the weak one for q ≥ 0, q ≠ 0."
)
_LONGEST_NUMBER = 40
_MOST_SHOWN = 12  # entries of a vector
_READINGS = {
    "certificate": "finds a certificate",
    "neither": "fails: neither alternative holds",
}


def print_report(
    problem: QLP,
    report: Duality,
    farkas: Farkas | None,
    references: dict[str, float],
    as_json: bool,
) -> None:
    report = report.rational or report
    farkas = farkas and (farkas.rational or farkas)
    with _long_integers():
        if as_json:
            print_json(_jsonable(_report_fields(problem, report, farkas, references)))
            return
        lines = list(_report_lines(report, farkas, references))
    n, m = problem.shape
    print(f"A is {n:,} x {m:,}{' (transport)' if problem.is_transport else ''}\n")
    for label, text in lines:
        print(f"{label:<16}{text}".rstrip())
    print("\n" + _wrap(report.explanation))
    if farkas is not None:
        print(_wrap(_STRICT_AND_WEAK))
    print("\n" + _wrap(f"The paper is {_PAPER}; its dual is (9)."))


def print_statements(statements: list[Statement], as_json: bool) -> None:
    if as_json:
        print_json({"statements": [asdict(statement) for statement in statements]})
        return
    print(_wrap(f"The statements of {_PAPER}") + "\n")
    for statement in statements:
        reference = "  corrected" if statement.reference == "corrected" else statement.reference
        print(f"{reference:<13}{statement.claim}")
        verdict = "no counterexample" if statement.holds else "FAILS"
        for line in f"{verdict}: {statement.evidence}".split("; "):
            print(_wrap(line, " " * 15))
        if statement.holds:
            print(f"{'':<15}proof: {statement.proof}")
    print("\n" + _wrap(_STRICT_AND_WEAK))
    print(_wrap("A counterexample disproves a statement. Finding none does not prove one."))


def print_survey(rows: list[Survey], seed: int, as_json: bool) -> None:
    if as_json:
        print_json({"seed": seed, "families": [asdict(row) for row in rows]})
        return
    print(f"{'Random programs':<33}{'With a gap':>12}{'Median gap':>12}{'Largest':>10}")
    for row in rows:
        median, largest = (
            "-" if s is None else f"{s:.1%}" for s in (row.median_share, row.largest_share)
        )
        print(f"{row.family:<33}{f'{row.gaps}/{row.count}':>12}{median:>12}{largest:>10}")
    print("\nA gap is (primal - the paper's dual) / primal, over the programs that have one.")


def _report_lines(
    report: Duality, farkas: Farkas | None, references: dict[str, float]
) -> Iterator[tuple[str, str]]:
    radicals = _radicals(report) or {}
    solution, paper = report.solution, report.paper

    def value(name: str, if_infinite: str = "unbounded") -> str:
        number, radical = getattr(report, name), radicals.get(name, "")
        if number == math.inf:
            return if_infinite
        short = 0 < len(radical) <= _LONGEST_NUMBER and radical != f"{number:.10g}"
        return f"{number:.10g} = {radical}" if short else f"{number:.10g}"

    yield "Primal", value("primal", "infeasible")
    for library, number in references.items():
        if solution.feasible:
            yield f"  by {library}", f"{number:.10g}"
    yield "Corrected dual", value("dual")
    yield "Paper's dual", value("paper_dual")
    if report.gap is not None:
        share = f" ({100 * report.gap / report.primal:.3g}%)" if report.gap else ""
        yield "Gap", value("gap") + share
    yield "", ""
    if solution.gamma is not None:
        yield "CᵀΓ", _quaternion(solution.components)
        yield from _witness("Γ", solution.gamma, "an optimal solution")
        yield from _witness("Y", solution.y, "the corrected dual's multipliers, one for each part")
    else:
        yield "Primal parts", _vector(solution.components) + " for 1, i, j, k"
    y, parts = _vector(paper.y), _quaternion(paper.components)
    if paper.bounded:
        yield "Paper's bᵀy", f"{parts} at y = {y}"
    else:
        yield "Paper's ray", f"y = {y} has Aᵀy ≤ 0, bᵀy = {parts}"
    if farkas is not None and farkas.component is not None:
        part = PARTS[farkas.component] if farkas.component else "real"
        yield "Certificate", f"y = {_vector(farkas.y)} has Aᵀy ≤ 0, and bᵀy > 0 in the {part} part"
        yield "Theorem 3.7", f"strict reading {_READINGS[farkas.printed_strict]}"
        yield "", f"weak reading {_READINGS[farkas.printed_weak]}"
    worst = max(report.residuals.values())
    floating = f"in floating point, largest relative residual {worst:.1g}"
    yield "Checked", "in rationals, with no tolerance" if report.exact else floating


def _report_fields(
    problem: QLP, report: Duality, farkas: Farkas | None, references: dict[str, float]
) -> dict[str, Any]:
    names = ("primal", "dual", "paper_dual", "gap", "gap_is_zero", "delta", "explanation", "exact")
    result = dict(zip("nm", problem.shape, strict=True)) | {n: getattr(report, n) for n in names}
    result["radicals"] = _radicals(report)
    result["residuals"] = report.residuals
    result["solution"] = _fields(report.solution, "feasible", "infeasible_components")
    result["paper"] = _fields(report.paper, "bounded")
    result["farkas"] = farkas and _fields(farkas, "printed_strict", "printed_weak")
    return result | {"references": references}


def _radicals(report: Duality) -> dict[str, str] | None:
    """`report.radicals` as text."""
    if not report.exact:
        return None
    values = report.radicals
    texts = {name: str(value) for name, value in values.items()}
    if "gap" in values and values["gap"].is_Add:  # SymPy might put the negative term first
        texts["gap"] = f"{texts['primal']} - {texts['paper_dual']}"
    return texts


def _fields(result: Any, *properties: str) -> dict[str, Any]:
    names = [field.name for field in fields(result) if field.name not in ("rational", "residuals")]
    return {name: getattr(result, name) for name in (*properties, *names)}


def _jsonable(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype != object:
        return value.tolist()
    if isinstance(value, np.ndarray | list | tuple):
        return [_jsonable(item) for item in value]
    if isinstance(value, dict):
        return {key: _jsonable(item) for key, item in value.items()}
    if is_dataclass(value):
        return _jsonable(_fields(value))
    return str(value) if isinstance(value, Fraction) or value == math.inf else value


def _witness(name: str, entries: np.ndarray, meaning: str) -> Iterator[tuple[str, str]]:
    """The nonzero entries of a quaternion vector, counted from 1, if they are few."""
    used = np.flatnonzero((entries != 0).any(axis=1))
    if len(used) > _MOST_SHOWN:
        yield name, f"{meaning}: {len(used):,} nonzero entries, which --json lists"
        return
    zeros = "" if len(used) == len(entries) else f", 0 {'elsewhere' if len(used) else 'throughout'}"
    yield name, meaning + zeros
    for index in used:
        yield f"  {name}{index + 1}", _quaternion(entries[index])


def _quaternion(parts: Any) -> str:
    """As it would be typed.

    >>> _quaternion([1, Fraction(2), 0, Fraction(-1, 3)]), _quaternion([0, -1.0, 0.25, 0])
    ('1 + 2i - k/3', '-i + 0.25j')
    """
    terms = []
    for part, unit in zip(parts, ("", *PARTS[1:]), strict=True):
        top, bar, bottom = _number(abs(part)).partition("/")
        if part:
            sign, factor = "-" if part < 0 else "+", "" if unit and top == "1" else top
            terms.append(f"{sign} {factor}{unit}{bar}{bottom}")
    text = " ".join(terms) or "+ 0"
    return text[0].strip("+") + text[2:]


def _vector(numbers: Any) -> str:
    shown = [_number(number) for number in numbers[:_MOST_SHOWN]]
    more = f", ... {len(numbers)} in all" if len(numbers) > _MOST_SHOWN else ""
    return f"({', '.join(shown)}{more})"


def _number(number: Any) -> str:
    if isinstance(number, Fraction) and max(abs(number.numerator), number.denominator) < 10**9:
        return str(number)
    return "infeasible" if number == math.inf else f"{float(number):z.6g}"


def _wrap(text: str, indent: str = "") -> str:
    width = max(min(shutil.get_terminal_size().columns, 100), 60)
    return textwrap.fill(text, width, initial_indent=indent, subsequent_indent=indent)


@contextmanager
def _long_integers() -> Iterator[None]:
    """Python refuses by default to print the thousands of digits of an exact witness."""
    limit = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)
    try:
        yield
    finally:
        sys.set_int_max_str_digits(limit)
