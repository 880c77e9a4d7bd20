"""The sentences that the terminal, the report and notebooks share."""

from collections.abc import Iterable

from ..comparison.batches import BATCHES, FEWEST
from ..comparison.findings.pipelines import mismatches
from ..comparison.result import Comparison, Ranked
from ..comparison.samples import MOST_MEMBERS
from ..comparison.statistics.copying import MOST_SHARE
from ..comparison.statistics.score import BATCH_SIZE

_MEANINGS = {
    "pixels": "whole images, pixel by pixel",
    "colours": "the colours of single pixels",
    "patches": "fine detail, in patches of 3×3 pixels",
    "shape": "edges and layout",
    "texture": "each image's own detail and colours",
    "neighbours": "how crowded each kind of image is",
}
_VECTOR_MEANINGS = {"pixels": "whole vectors", "neighbours": "how crowded each region is"}


def heading(result: Comparison) -> str:
    return (result.verdict or "too small to judge").capitalize()


def members(result: Comparison) -> str:
    return "images" if result.has_images else "vectors"


def grounds(result: Comparison) -> str:
    """What follows the heading. It states any copies."""
    if result.verdict == "copied":
        also = " The sets also differ otherwise." if differing(result) else ""
        few = result.copies.share < MOST_SHARE
        return f"{shared(result)}{', more than chance explains' * few}.{also}"
    if result.verdict is None:
        reason = (
            f"a verdict needs at least {FEWEST} {members(result)} in each set, "
            f"and these have {result.n:,} and {result.m:,}."
        )
    elif result.verdict == "different":
        reason = "the candidate can be told from the reference."
    else:
        reason = f"no test tells the sets apart with this many {members(result)}."
    if not result.copies.count:
        return reason
    return f"{reason} {shared(result)}{', too few to call it copied' * bool(result.verdict)}."


def shared(result: Comparison) -> str:
    copies = result.copies
    return (
        f"{copies.count:,} of the candidate's {result.m:,} {members(result)} "
        f"{'has' if copies.count == 1 else 'have'} a copy in {source(result)} "
        f"({copies.exact:,} identical, {copies.near:,} edited)"
    )


def source(result: Comparison) -> str:
    return "the training set" if result.copies.source is result.train else "the reference"


def winners(ranked: Ranked) -> str:
    """The first line of a ranking. It states any copies."""
    best = [r for rank, r in ranked if rank == 1 and r.verdict not in ("copied", None)]
    names = listed(result.labels[1] for result in best)
    line = f"Best: {names}{' (a tie)' if best[1:] else ''}." if best else "None can be ranked."
    copying = [f"{r.labels[1]} ({r.copies.count:,})" for _, r in ranked if r.copies.count]
    return f"{line} Copies found in {listed(copying)}." if copying else line


def figures(result: Comparison) -> list[tuple[str, str, str]]:
    """The name, the value and the meaning of each figure."""
    if not (found := result.measures):
        return []
    real = "real images get" if result.has_images else "a fresh sample gets"
    rows = [
        ("Score", score(result), f"lower is better; {real} about 0"),
        (
            "Precision",
            f"{found.shares.precision:.2f}",
            f"share that looks real; {real} {found.expected.precision:.2f}",
        ),
        (
            "Coverage",
            f"{found.shares.coverage:.2f}",
            f"share of the reference reached; {real} {found.expected.coverage:.2f}",
        ),
    ]
    if found.frechet_distance is not None:
        meaning = f"on {result.features}; it falls as the sets grow"
        rows.append(("Fréchet distance", frechet(found.frechet_distance), meaning))
    return rows


def notes(result: Comparison) -> list[str]:
    lines = [*reference_notes(result), *candidate_notes(result)]
    if result.measures and not result.comparable:
        lines.append(f"This score is {not_comparable(result)}.")
    return lines


def not_comparable(result: Comparison) -> str:
    fewest = f"{BATCHES * BATCH_SIZE} {members(result)}"
    return f"not comparable with published ones, which need {fewest} in each set"


def faults(result: Comparison) -> list[str]:
    """What a ranking says about a candidate, beyond its row of the table."""
    return ([result.message] if result.verdict in ("copied", None) else []) + result.findings


def reference_notes(result: Comparison) -> list[str]:
    distinct = result.copies.distinct[0] if result.copies.source is result.sets[0] else result.n
    return _set_notes(result, 0, distinct)


def candidate_notes(result: Comparison) -> list[str]:
    lines = _set_notes(result, 1, result.copies.distinct[1])
    # Where the sets differ, a mismatch is among the findings.
    return lines if differing(result) else lines + pipelines(result)


def pipelines(result: Comparison) -> list[str]:
    return [
        f"The files differ in {found.kind}: {found.reference} in the reference, {found.candidate} "
        f"here. That alone can tell sets apart, so prepare both in the same way."
        for found in mismatches(*result.sets)
    ]


def differing(result: Comparison) -> list[str]:
    """The views that tell the sets apart, the clearest first."""
    views = sorted(result.views.items(), key=lambda item: -item[1].effect)
    return [name for name, view in views if view.different]


def meaning(result: Comparison, view: str) -> str:
    if view == "features":
        return f"what {result.features} sees"
    return (_MEANINGS if result.has_images else _VECTOR_MEANINGS)[view]


def score(result: Comparison) -> str:
    """To two digits of its error, such as 0.042 ± 0.011."""
    value, error = result.score, result.standard_error
    exponent = int(f"{error:.1e}".partition("e")[2])
    if error and -6 <= exponent <= 1:
        return f"{value:z.{1 - exponent}f} ± {error:.{1 - exponent}f}"
    return f"{value:z.4g} ± {error:.2g}"


def frechet(value: float) -> str:
    return f"{value:.1f}" if value >= 10 else f"{value:.3g}"


def p_value(value: float) -> str:
    return "p ≤ 0.002" if value <= 0.002 else f"p = {value:.3f}"


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.0095 else f"{share:.0%}"


def listed(items: Iterable[str]) -> str:
    *others, last = list(items) or [""]
    return f"{', '.join(others)} and {last}" if others else last


def _set_notes(result: Comparison, side: int, distinct: int) -> list[str]:
    found, noun, lines = result.sets[side], members(result), []
    if distinct < len(found):
        lines.append(f"only {distinct:,} distinct among {len(found):,} {noun}")
    if found.resized and found.image_shape:
        height, width = found.image_shape
        detail = "; fine detail is judged before that" if result.unresized else ""
        lines.append(f"centre-cropped and resized to {width}x{height}{detail}")
    if found.skipped:
        lines.append(f"unreadable files skipped: {len(found.skipped):,}")
    if found.ignored:
        lines.append(f"other files ignored: {found.ignored:,}")
    if len(found) > MOST_MEMBERS and result.measures:
        lines.append(
            f"a random {MOST_MEMBERS:,} of the {len(found):,} {noun} are scored and tested"
        )
    return [f"{found.label}: {line}." for line in lines]
