from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qwd import InputError, Quaternion
from qwd.qlp import Box, Hull, Polyhedron, printed_separation, project, separate

seeds = st.integers(0, 2**32 - 1).map(np.random.default_rng)
TRIANGLE = Hull([[0, 0, 0, 0], [3, 0, 0, 0], [0, 3, 0, 0]])


@given(seeds)
def test_the_plane_through_the_projection_supports_the_hull(rng):
    points = rng.integers(-3, 4, (rng.integers(1, 14), 2, 4))
    rays, y = rng.integers(-1, 2, (2, 2, 4)), rng.integers(-4, 5, (2, 4))
    hull = Hull(points, rays)
    result = project(y, hull, exact=True)
    assert (points * result.p).sum((1, 2)).max() == result.alpha
    assert (rays * result.p).sum((1, 2)).max() <= 0
    assert (y * result.p).sum() - result.alpha == (result.p**2).sum()
    assert project(result.nearest, hull).inside


def test_projections_agree_with_cvxpy():
    import cvxpy as cp

    rng = np.random.default_rng(0)
    vectors, offsets, y = rng.normal(size=(12, 8)), rng.random(12), 3 * rng.normal(size=8)
    x, weights = cp.Variable(8), cp.Variable(12, nonneg=True)
    members = Quaternion(vectors.reshape(12, 2, 4))
    for convex_set, constraints in [
        (Hull(members), [x == weights @ vectors, cp.sum(weights) == 1]),
        (Polyhedron(members, offsets), [vectors @ x <= offsets]),
    ]:
        distance = cp.Problem(cp.Minimize(cp.norm(x - y)), constraints).solve()
        assert project(y.reshape(2, 4), convex_set).distance == pytest.approx(distance)


def test_three_descriptions_of_a_box_agree():
    rng, verdicts = np.random.default_rng(0), set()
    for _ in range(25):
        low, y = rng.integers(-2, 1, 4), rng.integers(-1, 4, 4)
        high = low + rng.integers(0, 3, 4)
        corners = np.array(list(product(*zip(low, high, strict=True))))
        sets = Box(low, high), Hull(corners), Polyhedron([*np.eye(4), *-np.eye(4)], [*high, *-low])
        assert len({tuple(project(y, one, exact=True).nearest) for one in sets}) == 1
        strict = (y > high).all() or (y < low).all()
        weak = ((y >= high).all() and (y > high).any()) or ((y <= low).all() and (y < low).any())
        verdicts.add((strict, weak))
        for found in (printed_separation(y, one) for one in sets):
            assert (found.strict is not None, found.weak is not None) == (strict, weak)
            assert found.weak is None or (found.weak * (y - corners) >= 0).all()
    assert len(verdicts) == 3


def test_a_real_vector_separates_in_two_dimensions():
    hull, y = Hull([[[0, 0, 0, 0]] * 2, [[1, 1, 1, 1], [3, 3, 3, 3]]]), np.array([[2] * 4, [1] * 4])
    p = printed_separation(y, hull).strict
    assert (p @ y > max(0, p @ [1, 3])).all()


def test_theorem_3_6_fails_where_its_correction_holds():
    printed, plane = printed_separation([2, 2, 0, 0], TRIANGLE), separate([2, 2, 0, 0], TRIANGLE)
    assert printed.strict is printed.weak is None
    assert (plane.p.tolist(), plane.alpha) == ([0.5, 0.5, 0, 0], 1.5)


def test_a_point_that_floats_cannot_see_is_found():
    points = np.random.default_rng(0).integers(-9, 0, (40, 4)).tolist()
    hull = Hull([*points, [0, 0, 0, 0], ["1e-30", 0, 0, 0], ["2e-30", "-1e-40", 0, 0]])
    assert project([1, 1, 1, 1], hull).nearest.tolist() == [2e-30, -1e-40, 0, 0]


def test_membership_is_exact():
    assert project(["1/3", "8/3", 0, 0], TRIANGLE).inside
    assert not project(["1e-40", 3, 0, 0], TRIANGLE).inside


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: separate([1, 1, 0, 0], TRIANGLE), "lies in the set"),
        (lambda: project([1, 1, 0], TRIANGLE), r"y must have shape \(4,\)"),
        (lambda: project([0] * 4, Polyhedron([[1, 0, 0, 0], [-1, 0, 0, 0]], [0, -1])), "empty"),
        (lambda: Box([0, 2, 0, 0], [1, 1, 1, 1]), r"lower\[1\]"),
        (lambda: Hull([0, 0, 0, 0]), "points must have shape"),
        (lambda: Hull(np.zeros((400, 100, 4))), "at most 300"),
        (lambda: Polyhedron([[1, 0, 0, 0]], [1, 2]), "offsets"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(InputError, match=message):
        make()
