"""Numbers and quaternions as people type them."""

import re
from fractions import Fraction

from ...errors import InputError

MAX_DIGITS = 1000

_DIVISOR = r"0*[1-9]\d*"
_REAL = rf"\d+/{_DIVISOR}|(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d{{1,3}})?"
_QUOTIENT = re.compile(rf"\((.+)\)/({_DIVISOR})")  # (1+i)/2
_TERM = re.compile(
    rf"""([-+])
    (?: (?: \(({_REAL})\) | ({_REAL}) ) (?: \*(?=[ijk]) )? )?  # 2, (2/3) or 2*
    (?: ([ijk]) (?: /({_DIVISOR}) )? )?                        # k or k/3
    """,
    re.VERBOSE,
)


def has_unit(entry: object) -> bool:
    """Whether this is text in which i, j or k stands as a word of its own."""
    return isinstance(entry, str) and bool(re.search("(?<![a-z])[ijk](?![a-z])", entry.lower()))


def parse_real(text: str) -> Fraction:
    """A decimal or a fraction."""
    if (terms := _terms(text)) is None or list(terms) != [""]:
        raise InputError(f'is {text!r:.40}. Write a number such as "0.25", "1e-9" or "1/3".')
    return terms[""]


def parse_quaternion(text: str) -> list[Fraction]:
    """The four parts of a sum. A coefficient may be a fraction: "2/3i" is (2/3)·i.

    >>> print(*parse_quaternion("1 + 2i − k/3"))
    1 2 0 -1/3
    """
    if (terms := _terms(text)) is None:
        raise InputError(
            f'is {text!r:.40}. Write a quaternion as "1+2i-k/3", with each part once, '
            "and with decimals or fractions as coefficients."
        )
    return [terms.get(unit, Fraction(0)) for unit in ("", "i", "j", "k")]


def _terms(text: str) -> dict[str, Fraction] | None:
    """The coefficient of each unit that occurs, or None if the text is no such sum."""
    if len(text) > 8 * MAX_DIGITS or re.search(rf"(?<!\d)\d{{{2 * MAX_DIGITS}}}", text):
        raise InputError(f"has more than {MAX_DIGITS} digits. Round it.")
    if re.search(r"[\d.]\s+[\d.]", text):  # "1 1/2" is not 11/2
        return None
    tidy = re.sub(r"\s", "", text.lower()).replace("−", "-").replace("·", "*").replace("+-", "-")
    quotient = _QUOTIENT.fullmatch(tidy)
    tidy, common = (quotient[1], int(quotient[2])) if quotient else (tidy, 1)
    tidy = tidy if tidy.startswith(("+", "-")) else "+" + tidy
    terms, position = {}, 0
    while position < len(tidy):
        if not (term := _TERM.match(tidy, position)) or len(term[0]) == 1:
            return None
        sign, bracketed, plain, unit, divisor = term.groups("")
        if unit in terms:
            return None
        terms[unit] = Fraction(sign + (bracketed or plain or "1")) / int(divisor or 1) / common
        position = term.end()
    return terms
