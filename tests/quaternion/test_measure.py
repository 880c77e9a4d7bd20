import math

import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon
from scipy.stats import entropy

from qwd import InputError, Measure, Quaternion
from qwd.quaternion import js_divergence, kl_divergence

POINTS = np.eye(4)


def test_pairwise_independence_does_not_give_the_product_law():
    xor = Measure([[0, a, b, a ^ b] for a in (0, 1) for b in (0, 1)])
    product = Measure.product(xor.marginals())
    assert (xor.mass_at([0, 0, 0, 0]), product.mass_at([0, 0, 0, 0])) == (1 / 4, 1 / 8)
    assert product.is_product()
    assert not xor.is_product()


def test_product_law_multiplies_unequal_masses():
    law = Measure.product([([5], [2]), ([0, 1], [1, 3]), ([2, 3, 4], [1, 1, 2]), ([0], [1])])
    assert law.mass_at([5, 1, 4, 0]) == pytest.approx(3 / 8)


def test_divergences_agree_with_scipy_whatever_the_order_of_atoms():
    p, q = np.array([1, 2, 3, 0]), np.array([4, 1, 1, 2])
    first, second = Measure(POINTS, p), Measure(POINTS[::-1], q[::-1])
    assert kl_divergence(first, second) == pytest.approx(entropy(p, q))
    assert kl_divergence(second, first) == math.inf
    assert js_divergence(first, second) == pytest.approx(jensenshannon(p, q) ** 2)


def test_repeated_atoms_and_signed_zeros_merge():
    split = Measure([[0, 0, 0, 0], [-0.0, 0, 0, 0], [1, 0, 0, 0]])
    assert kl_divergence(split, Measure([[1, 0, 0, 0], [0, 0, 0, 0]], [1, 2])) < 1e-15


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Measure(POINTS, [1, -1, 1, 1]), r"masses\[1\]"),
        (lambda: Measure(POINTS, [1, 1, np.nan, 1]), r"masses\[2\]"),
        (lambda: Measure(POINTS, [0, 0, 0, 0]), "all zero"),
        (lambda: Measure(POINTS, POINTS), "qwd.Quaternion"),
        (lambda: Measure([[np.inf, 0, 0, 0]]), r"points\[0\]"),
        (lambda: Measure([0, 0, 0, 0]), "N ≥ 1"),
        (lambda: Measure(POINTS, Quaternion(POINTS)).marginals(), "one part"),
        (lambda: Measure.product([(range(256), np.ones(256))] * 4), "limit"),
        (lambda: js_divergence(Measure(POINTS), Measure(POINTS[None])), "one shape"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(InputError, match=message):
        make()
