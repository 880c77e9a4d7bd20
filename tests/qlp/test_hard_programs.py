"""Programs on which a solver's status is wrong, and programs of some size."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import qwd
from qwd import QLP, check_duality, farkas
from qwd.qlp.engines import arithmetic, decide, highs
from qwd.qlp.numbers import TooClose
from qwd.qlp.theorems.random_programs import random_program
from tests.qlp import enumeration
from tests.qlp.enumeration import fractions
from tests.qlp.witnesses import assert_farkas, assert_paper_dual, assert_primal


@pytest.mark.parametrize("method", ["auto", "cvxpy"])
def test_the_multiplier_has_the_textbook_sign(method):
    solution = QLP([[1, 1]], [4], [2, 3]).solve(method)
    assert (solution.value, solution.y[0, 0]) == pytest.approx((8, 2))


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
@pytest.mark.parametrize("miss", [1e-8, 1e-11, 1e-13])
def test_infeasible_by_very_little(scale, miss):
    A = np.array([[1, 1], [scale, scale]])
    assert not farkas(A, [1, scale * (1 + miss)]).feasible
    assert not QLP(A, [1, scale * (1 + miss)], [1, 2]).solve("cvxpy").feasible
    assert not farkas([[1, 0], [0, scale]], [1, -scale * miss]).feasible
    assert QLP(A, [1, scale], [1, 2]).solve().value == pytest.approx(1)


def test_fractions_are_taken_literally():
    A, b = [[1], [1]], ["1/3", Fraction(1, 3) + Fraction(1, 10**60)]
    result = farkas(A, b)
    assert not result.feasible
    assert result.y.dtype == float
    assert_farkas(result.rational, fractions(A), fractions([[x, 0, 0, 0] for x in b]))
    assert "less than a float" in check_duality(QLP(A, b, [1])).explanation


def test_a_gap_too_small_for_floats_is_found_and_measured():
    problem = QLP([[1, 0, 0], [0, 1, -1]], [[1, 0, 0, 0], [0, "1e-20", "-1e-20", 0]], [1, 1, 1])
    report = check_duality(problem)
    assert report.gap_is_zero is False
    assert report.gap == pytest.approx(1e-40, rel=1e-12, abs=0)
    with pytest.raises(qwd.SolverError, match="Too close"):
        check_duality(problem, exact=False)


def test_a_matrix_that_floats_take_for_singular():
    big = 10**9
    solution = QLP([[big, big + 1], [big - 1, big]], [2 * big + 1, 2 * big - 1], [1, 5]).solve()
    assert solution.gamma[:, 0].tolist() == [1, 1]
    hilbert = fractions([[Fraction(1, i + j + 1) for j in range(14)] for i in range(14)])
    assert QLP(hilbert, hilbert.sum(axis=1), np.ones(14)).solve().value == 14


def test_masses_that_miss_one_by_rounding_balance_unless_exactness_is_asked():
    rng = np.random.default_rng(0)
    p, q = 10 ** rng.uniform(-40, 0, (2, 8, 4))
    problem = QLP.from_costs(rng.random((8, 8)), p / p.sum(axis=0), q / q.sum(axis=0))
    assert check_duality(problem).primal == pytest.approx(problem.solve("pot").value)
    assert not problem.solve(exact=True).feasible
    disguised = QLP(problem.A * 3, problem.b * 3, problem.C)
    assert check_duality(disguised).paper_dual == pytest.approx(check_duality(problem).paper_dual)


@pytest.mark.parametrize("exact", [False, True])
def test_an_infeasible_program_on_which_highs_gives_up(exact, monkeypatch):
    rng = np.random.default_rng(0)
    A, mixing = rng.integers(-9, 10, (20, 200)), rng.integers(-9, 10, (20, 20))
    b, A[0] = A @ rng.integers(0, 3, (200, 4)), np.abs(A[0])
    b[0, 1:] = -1
    A, b, run = mixing @ A, mixing @ b, highs.ScaledHighs._run

    def never_says_infeasible(*arguments):
        proposal = run(*arguments)
        return proposal if proposal and proposal[1] is None else None

    monkeypatch.setattr(highs.ScaledHighs, "_run", never_says_infeasible)
    solution = QLP(A, b, rng.integers(1, 9, 200)).solve(exact=exact)
    assert {1, 2, 3} <= set(solution.infeasible_components)
    assert ((0 if exact else 1e-9) >= solution.y[:, 1:].T @ A).all()
    assert ((solution.y * b).sum(axis=0)[1:] > 0).all()


@pytest.mark.parametrize("seed", range(4))
def test_rounded_redundant_rows_constrain_nothing_in_rationals(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    A, gamma, C = rng.normal(size=(4, 12)), rng.random((12, 4)), rng.random(12)
    A *= rng.random(A.shape) < 0.7
    padded = rng.permutation(np.vstack([A, rng.normal(size=(2, 4)) @ A, A[0] / 7]))
    expected = check_duality(QLP(A, A @ gamma, C))

    def in_doubt(*_):
        raise TooClose

    monkeypatch.setattr(arithmetic.Floating, "solve_component", in_doubt)
    found = check_duality(QLP(padded, padded @ gamma, C))
    assert (found.primal, found.paper_dual) == pytest.approx((expected.primal, expected.paper_dual))
    assert not QLP(padded, padded @ gamma + 1e-11 * np.arange(7)[:, None], C).solve().feasible


def test_exact_data_get_rationals_if_they_are_few_or_tied(monkeypatch):
    A, C = [[1, 1, 0], [1, 0, 1]], [3, 1, 1]
    assert QLP(A, [3, 4], C).solve().rational.components[0] == 7
    monkeypatch.setattr(decide, "_FEW_ENTRIES", 0)
    assert QLP(A, [3, 4], C).solve().method == "highs"
    assert QLP(A, [3, 4], [2, 1, "0.99999999999999999999"]).solve().method == "exact"
    for b in ([3, "3.00000000000000000001"], [2**52, 2**52 + 1]):
        assert not QLP([[1], [1]], b, [1]).solve().feasible


def moment_program(n, t):
    rng, A = np.random.default_rng(0), t ** np.arange(n)[:, None]
    return QLP(A, A @ rng.integers(0, 9, (len(t), 4)), rng.random(len(t)))


@pytest.mark.parametrize(
    ("n", "t", "advice"),
    [
        (25, np.linspace(0, 1, 200), "as fractions first"),
        (25, np.arange(200).astype(object) / Fraction(199), r"\(--exact\)\.$"),
    ],
)
def test_rationals_take_little_time_unasked(n, t, advice, monkeypatch):
    monkeypatch.setattr(decide, "_SEARCH_SECONDS", 0.05)
    with pytest.raises(qwd.SolverError, match=advice):
        check_duality(moment_program(n, t))


@pytest.mark.parametrize("limit", ["_SEARCH_SECONDS", "_CHECK_WORK"])
def test_exact_mode_goes_on_regardless(limit, monkeypatch):
    monkeypatch.setattr(decide, limit, 0)
    problem = moment_program(14, np.arange(30).astype(object) / Fraction(29))
    with pytest.raises(qwd.SolverError, match="exact=True"):
        problem.solve()
    assert problem.solve(exact=True).feasible


def test_one_huge_cost_hides_nothing():
    rng = np.random.default_rng(0)
    costs, masses = rng.integers(1, 100, (6, 6)), rng.multinomial(9, [1 / 6] * 6, (2, 4))
    reports = []
    for forbidding in (10**6, 1e16 / 3):
        table = np.where(np.eye(6), forbidding, costs)
        reports.append(check_duality(QLP.from_costs(table, *masses.transpose(0, 2, 1))))
    assert reports[0].primal == pytest.approx(reports[1].primal, rel=1e-12)
    assert reports[0].gap_is_zero is reports[1].gap_is_zero is False


@given(st.integers(0, 10**6))
def test_exact_simplex_reaches_the_optimum_from_any_basis(seed):
    rng = np.random.default_rng(seed)
    A, b, C = rng.integers(-2, 3, (3, 6)), rng.integers(-2, 3, (3, 4)), rng.integers(0, 4, 6)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(highs.ScaledHighs, "_run", lambda *_: (rng.permutation(9)[:3], None))
        solution = QLP(A, b, C).solve(exact=True)
    expected = enumeration.primal_parts(*(fractions(x.tolist()) for x in (A, b, C)))
    assert list(solution.components) == [math.inf if z is None else z for z in expected]
    assert_primal(solution, A, b, C)


def test_floats_and_rationals_agree_on_a_larger_program():
    rng = np.random.default_rng(0)
    A, C = rng.integers(-9, 10, (15, 60)), rng.integers(1, 50, 60)
    b = A @ rng.integers(0, 5, (60, 4))
    floating, exact = (check_duality(QLP(A, b, C), exact=mode) for mode in (False, True))
    assert (floating.primal, floating.paper_dual) == pytest.approx((exact.primal, exact.paper_dual))
    assert float(exact.radicals["gap"]) == pytest.approx(floating.gap)
    assert_paper_dual(exact.paper, A, b, C)


def test_the_corrected_dual_is_the_optimum_of_its_cone_program():
    import cvxpy as cp

    problem = random_program(np.random.default_rng(0), 5, 12)
    y, u = cp.Variable((5, 4)), cp.Variable(4, nonneg=True)
    cone = [problem.A.T @ y <= cp.outer(problem.C, u), cp.norm(u) <= 1]
    value = cp.Problem(cp.Maximize(cp.sum(cp.multiply(problem.b, y))), cone).solve()
    assert check_duality(problem).dual == pytest.approx(value)


def test_a_sparse_program_beyond_exact_mode():
    rng = np.random.default_rng(0)
    A = sparse.random_array((700, 2000), density=0.002, random_state=rng)
    b, C = A @ rng.random((2000, 4)), rng.random(2000)
    problem = QLP(A, b, C)
    assert_primal(problem.solve(), A.toarray(), b, C)
    with pytest.raises(qwd.InputError, match="up to 600 rows"):
        problem.solve(exact=True)
