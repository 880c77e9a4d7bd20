"""The findings of a comparison, as sentences."""

import math

import numpy as np

from ..comparison.findings.difference import Difference
from ..comparison.result import Comparison
from ..features.working import COLOUR_AXES
from . import wording

_MOST_CLASSES = 5  # that get a sentence each
# For a trait that is a logarithm: the words for less and for more of it, and what it measures.
_RATIOS = {
    "sharpness": ("Blurrier", "Sharper", "fine detail"),
    "grain": ("Smoother", "Noisier", "grain in flat areas"),
    "contrast": ("Flatter", "Harsher", "contrast"),
    "saturation": ("Duller", "More vivid", "variation in colour"),
}
_HUES = ("red", "yellow", "green", "cyan", "blue", "magenta")


def findings(result: Comparison) -> list[str]:
    if not (views := wording.differing(result)):
        return []
    classes = [found for found in result.differences if found.kind == "class"]
    casts = [found for found in result.differences if found.kind in ("warmth", "tint")]
    classes.sort(key=lambda found: found.candidate - found.reference)
    lines = [_sentence(found) for found in classes[:_MOST_CLASSES]]
    if rest := classes[_MOST_CLASSES:]:
        lines.append(f"Too few of {len(rest):,} more classes: {shares(rest)}.")
    for found in result.differences:
        if casts and found is casts[0]:
            lines.append(_cast(casts))
        elif found.kind not in ("class", "cluster", "warmth", "tint"):
            lines.append(_sentence(found))
    if clusters := [found for found in result.differences if found.kind == "cluster"]:
        lines.append(f"Some kinds of image are missing: {shares(clusters)}.")
    if not lines:
        lines.append(
            f"No simple cause stands out. They differ most in {wording.meaning(result, views[0])}."
        )
    return lines + wording.pipelines(result)


def _sentence(found: Difference) -> str:
    gap = found.candidate - found.reference
    if found.kind in _RATIOS:
        less, more, what = _RATIOS[found.kind]
        ratio = math.exp(gap)
        amount = f"{abs(ratio - 1):.0%} {'more' if gap > 0 else 'less'}"
        amount = f"{ratio:.1f} times the" if ratio >= 2 else amount
        return f"{more if gap > 0 else less}: {amount} {what}."
    if found.kind == "brightness":
        return f"{'Brighter' if gap > 0 else 'Darker'}: by {abs(gap):.0f} levels of 255 on average."
    if found.kind == "blocks":
        return "Blockier: stronger steps at the borders of JPEG's 8×8 blocks."
    if found.kind == "variety":
        return f"Less varied: its members lie {-gap / found.reference:.0%} closer to each other."
    none = found.candidate <= found.reference / 10
    return f"{'No' if none else 'Too few'} images of class {found.name}: {shares([found])}."


def shares(groups: list[Difference]) -> str:
    """Of some classes or clusters together."""
    reference = wording.percent(sum(found.reference for found in groups))
    candidate = wording.percent(sum(found.candidate for found in groups))
    return f"{reference} of the reference, {'about ' * groups[0].estimated}{candidate} here"


def _cast(casts: list[Difference]) -> str:
    gaps = {found.kind: found.candidate - found.reference for found in casts}
    shift = 3 * np.array([0, gaps.get("warmth", 0), gaps.get("tint", 0)]) @ COLOUR_AXES
    red, green, blue = shift
    angle = math.atan2(math.sqrt(3) * (green - blue), 2 * red - green - blue)
    hue = _HUES[round(angle / math.tau * len(_HUES)) % len(_HUES)]
    return f"A {hue} cast: the channels' balance is off by {np.ptp(shift):.0f} levels of 255."
