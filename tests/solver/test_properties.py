import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist

import qwd

# Small integers provoke ties and duplicates.
small = st.integers(-2, 2).map(float)
sizes = st.integers(1, 24)
sets = arrays(float, st.tuples(sizes, st.just(2), st.just(4)), elements=small, fill=st.nothing())


def weights(count):
    some = st.one_of(st.integers(0, 3), st.floats(1e-3, 1))
    return st.none() | arrays(float, count, elements=some).filter(np.any)


@st.composite
def weighted_sets(draw):
    x, y = draw(sets), draw(sets)
    if draw(st.booleans()):
        x, y = x[: len(y)], y[: len(x)]
    return x, y, draw(weights(len(x))), draw(weights(len(y)))


def solve(x, y, a=None, b=None, **options):
    return qwd.transport(qwd.Quaternion(x), qwd.Quaternion(y), weights_x=a, weights_y=b, **options)


def costs_of(x, y):
    return cdist(x.reshape(len(x), -1), y.reshape(len(y), -1))


def same(value):
    return pytest.approx(value, rel=1e-11, abs=1e-13)


@pytest.mark.usefixtures("path")
class TestProperties:
    @given(weighted_sets())
    def test_is_certified_and_agrees_with_pot(self, certified, pot, problem):
        x, y, a, b = problem
        costs = costs_of(x, y)
        assert certified(solve(*problem), costs, a, b) == same(pot(costs, a, b))

    @given(st.data(), st.tuples(sizes, sizes), st.sampled_from([small, st.floats(-9, 9, width=16)]))
    def test_any_cost_matrix(self, certified, pot, data, shape, elements):
        costs = data.draw(arrays(float, shape, elements=elements))
        a, b = data.draw(weights(shape[0])), data.draw(weights(shape[1]))
        assert certified(qwd.transport_from_costs(costs, a, b), costs, a, b) == same(
            pot(costs, a, b)
        )

    @given(sets, sets, sets)
    def test_metric_axioms(self, x, y, z):
        xy, yx, yz, xz = (solve(*pair).distance for pair in ((x, y), (y, x), (y, z), (x, z)))
        assert solve(x, np.concatenate([x, x[::-1]])).distance == 0
        assert xy == same(yx)
        assert xz <= xy + yz + 1e-12
        assert xy >= np.linalg.norm(x.mean(0) - y.mean(0)) - 1e-12

    @given(sets, sets, st.randoms(use_true_random=False))
    def test_order_does_not_matter(self, x, y, random):
        shuffled = x[random.sample(range(len(x)), len(x))]
        assert solve(shuffled, y[::-1]).distance == same(solve(x, y).distance)

    @given(sets, sets, arrays(float, 4, elements=small).filter(np.any))
    def test_a_unit_quaternion_is_an_isometry(self, x, y, parts):
        unit = qwd.Quaternion(parts / np.linalg.norm(parts))
        x, y = qwd.Quaternion(x), qwd.Quaternion(y)
        assert qwd.distance(unit * x, unit * y) == same(qwd.distance(x, y))
        assert qwd.distance(x * unit, y * unit) == same(qwd.distance(x, y))

    @given(sets, sets, st.sampled_from([1e-200, 1e-15, -0.3, 1e15, 1e200]))
    def test_scaling(self, x, y, factor):
        assert solve(factor * x, factor * y).distance / abs(factor) == same(solve(x, y).distance)


@pytest.mark.parametrize("method", ["pot", "cvxpy"])
@settings(max_examples=20)
@given(problem=weighted_sets())
def test_references_give_the_same_certified_result(certified, method, problem):
    x, y, a, b = problem
    result = solve(*problem, method=method)
    assert certified(result, costs_of(x, y), a, b) == same(solve(*problem).distance)
