from fractions import Fraction

import sympy
from hypothesis import given
from hypothesis import strategies as st

from qwd.qlp.radicals import Radical

parts = st.lists(st.builds(Fraction, st.integers(0, 12), st.integers(1, 6)), max_size=4)


@given(parts, parts)
def test_radicals_print_as_sympy_prints_them(first, second):
    small, large = sorted([first, second], key=lambda vector: sum(x * x for x in vector))
    a, b = (sympy.sqrt(sympy.Rational(sum(x * x for x in vector))) for vector in (large, small))
    assert str(Radical.modulus(large)) == str(a)
    assert sympy.sympify(Radical.modulus(large).minus(Radical.modulus(small))) == a - b
