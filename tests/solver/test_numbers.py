"""Inputs on which other tools return a wrong number."""

import csv
import math
import zipfile

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.spatial.distance import cdist

import qwd
from qwd.solver import solve, tuning
from qwd.solver.solution import Solution


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def noise(rng, count, side=8):
    return rng.integers(0, 250, (count, side, side, 3), np.uint8)


def close(value):
    return pytest.approx(value, rel=1e-11, abs=0)


def test_cifar_is_solved_to_the_optimum(data_dir, pot):
    x, y = (qwd.load_images(data_dir / f"cifar10_{part}.zip")[:4000] for part in ("train", "test"))
    left, right = (s.reshape(4000, -1).astype(float) for s in (x, y))
    squares = (left**2).sum(1)[:, None] + (right**2).sum(1) - 2 * left @ right.T
    assert qwd.distance(x, y) == close(pot(np.sqrt(squares) / 255))


def test_published_optima(data_dir):
    with zipfile.ZipFile(data_dir / "ot_benchmark.zip") as archive:
        _, *optima = csv.reader(archive.read("optima.csv").decode().splitlines())
        assert len(optima) == 13
        for name, *_, optimum in optima:
            n, m, *numbers = map(int, archive.read(name).split())
            a, b, costs = np.split(np.array(numbers), [n, n + m])
            result = qwd.transport_from_costs(costs.reshape(n, m), a, b)
            assert round(result.distance * a.sum()) == int(optimum), name


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_one_bad_value_is_an_error(rng, bad):
    images, costs = rng.random((5, 4, 4, 3)), rng.random((3, 4))
    images[3, 1, 1, 1] = costs[2, 1] = bad
    with pytest.raises(ValueError, match="3"):
        qwd.distance(images, images[:2])
    with pytest.raises(ValueError, match=r"costs\[2, 1\]"):
        qwd.transport_from_costs(costs)


@pytest.mark.parametrize("count", [30, 1200])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
def test_a_shuffled_copy_is_at_exactly_zero(rng, count, dtype):
    x = noise(rng, count) if dtype == np.uint8 else rng.random((count, 8, 8, 3)).astype(dtype)
    order, weights = rng.permutation(count), rng.random(count)
    result = qwd.transport(x, x[order])
    assert result.distance == result.lower_bound == 0
    assert qwd.distance(x, x[order], weights_x=weights, weights_y=weights[order]) == 0


@pytest.mark.parametrize("count", [50, 3000])
def test_one_level_in_one_pixel(rng, count):
    x = noise(rng, count)
    y = x.copy()
    y[7, 1, 2, 0] += 1
    result = qwd.transport(x, y)
    assert result.distance == close(1 / (255 * count))
    assert result.f.mean() + result.g.mean() == pytest.approx(result.distance, rel=1e-9)


@pytest.mark.parametrize("count", [40, 1000])
def test_floats_a_hair_apart(rng, count):
    x = 1000 + rng.random((count, 100))
    y = x + 1e-9 * rng.normal(size=x.shape)
    assert qwd.distance(x, y[::-1]) == close(np.linalg.norm(x - y, axis=1).mean())


@pytest.mark.parametrize(("n", "m", "side"), [(1, 1, 2), (1, 1, 256), (3, 2, 256), (5, 960, 1)])
def test_black_against_white(n, m, side):
    black, white = (
        np.zeros((n, side, side, 3), np.uint8),
        np.full((m, side, side, 3), 255, np.uint8),
    )
    assert qwd.distance(black, white) == close(side * math.sqrt(3))


def test_a_shifted_copy_is_at_the_length_of_the_shift(rng):
    x, shift = noise(rng, 2500), rng.integers(0, 6, (8, 8, 3), np.uint8)
    assert qwd.distance(x, rng.permutation(x) + shift) == close(np.linalg.norm(shift) / 255)


def test_weights_are_normalised(rng):
    x, y, counts = noise(rng, 6), noise(rng, 9), np.array([1, 2, 3, 1, 5, 2])
    expected = qwd.distance(np.repeat(x, counts, axis=0), y)
    for weights in (counts, counts.tolist(), counts * 1e-200, counts * 1e300):
        assert qwd.distance(x, y, weights_x=weights) == close(expected)
    rounded = (counts / counts.sum()).astype(np.float32)
    assert qwd.distance(x, y, weights_x=rounded) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    "weights", [[1, -1, 1], [1, np.nan, 1], [0, 0, 0], [1, 1], [[1, 1, 1]], "abc", [1j, 1, 1]]
)
def test_bad_weights_are_named(rng, weights):
    with pytest.raises(qwd.InputError, match="weights_y"):
        qwd.distance(noise(rng, 2), noise(rng, 3), weights_y=weights)


@pytest.mark.parametrize("count", [12, 600])
def test_points_without_weight_get_feasible_potentials(rng, certified, count):
    x, y = rng.normal(size=(2, count, 40))
    a, b = rng.random((2, count)) * (rng.random((2, count)) < 0.6)
    y[np.flatnonzero(b == 0)[0]] = x[np.flatnonzero(a == 0)[0]]
    certified(qwd.transport(x, y, weights_x=a, weights_y=b), cdist(x, y), a, b)


@pytest.mark.parametrize("shape", [(20, 20), (20, 31), (300, 200), (1000, 1000)])
def test_huge_unused_costs_and_extreme_scales(rng, certified, shape):
    costs = rng.random(shape)
    plain = qwd.transport_from_costs(costs)
    for factor in (1e-15, 1e15):
        assert qwd.transport_from_costs(costs * factor).distance == close(plain.distance * factor)
    unused = np.argwhere(plain.plan.toarray() == 0)
    for some, huge in ((unused[:1], 1e16), (unused[rng.random(len(unused)) < 0.9], 1e100)):
        costs[tuple(some.T)] = huge
        assert certified(qwd.transport_from_costs(costs), costs) == close(plain.distance)


@pytest.mark.parametrize("size", [10, 80])
@pytest.mark.parametrize("forbidden", [1e6, 1e16])
def test_rounded_weights_do_not_force_mass_across_forbidden_pairs(rng, certified, size, forbidden):
    blocks, (a, b) = rng.random((3, size, size)), rng.dirichlet(np.ones(size), (2, 3))
    a[0, :2] = 0, a[0, :2].sum()
    expected = np.mean(
        [qwd.transport_from_costs(*p).distance for p in zip(blocks, a, b, strict=True)]
    )
    costs = np.where(block_diag(*blocks) > 0, block_diag(*blocks), forbidden)
    result = qwd.transport_from_costs(costs, a.ravel(), b.ravel())
    assert certified(result, costs, a.ravel(), b.ravel()) == close(expected)


def test_single_and_equal_images(rng):
    x, y = noise(rng, 2)
    expected = np.linalg.norm(x / 255 - y / 255)
    for n, m in ((1, 1), (100, 100), (1, 3000), (3000, 2999)):
        assert qwd.distance(np.tile(x, (n, 1, 1, 1)), np.tile(y, (m, 1, 1, 1))) == close(expected)


@pytest.mark.parametrize("shape", [(1500, 1500), (1500, 1201)])
def test_equal_costs_do_not_hang(shape):
    assert qwd.transport_from_costs(np.full(shape, 0.1)).distance == close(0.1)


@pytest.mark.parametrize("shape", [(500, 400), (2000, 1500)])
def test_costs_of_a_few_values(rng, certified, shape):
    costs = rng.integers(1, 11, shape).astype(float)
    assert certified(qwd.transport_from_costs(costs), costs) == close(1)


def test_a_line_with_clusters_ties_and_points_without_weight(rng, certified, pot):
    x, y = (np.rint(rng.normal(size=(n, 1))) + 1e-12 * rng.normal(size=(n, 1)) for n in (900, 700))
    y[:50], a = x[:50], rng.random(900) * (rng.random(900) < 0.7)
    costs = np.abs(x - y.T)
    assert certified(qwd.transport(x, y, weights_x=a), costs, a) == close(pot(costs, a))


def test_a_near_copy_on_a_line_whose_weights_round_differently(rng):
    x, a = np.arange(200.0)[:, None], rng.random(200)
    y = x + 1e-9 * rng.normal(size=x.shape)
    expected = np.average(np.abs(x - y)[:, 0], weights=a)
    assert qwd.distance(x, y, weights_x=a, weights_y=3 * a) == pytest.approx(expected, rel=1e-4)


def test_a_long_line_needs_no_pairs(rng):
    x = rng.normal(size=(400_000, 1))
    assert qwd.distance(x, rng.permutation(x) + 1e-3) == pytest.approx(1e-3, rel=1e-10)


def test_a_plan_that_is_not_optimal_is_never_returned(rng, monkeypatch):
    optimise = solve._optimise

    def dearer(costs, *arguments):
        solution = optimise(costs, *arguments)
        columns = np.roll(solution.columns, 1)
        plan = solution.rows, columns, solution.masses, costs.pairs(solution.rows, columns)
        return Solution(*plan, solution.f, solution.g)

    monkeypatch.setattr(solve, "_optimise", dearer)
    with pytest.raises(qwd.SolverError, match="not close enough"):
        qwd.distance(noise(rng, 9), noise(rng, 9))


@pytest.mark.parametrize(
    "costs", [[], [1, 2], [[1, 2], [3]], [[1j]], np.ma.masked_equal([[1, 2]], 1)]
)
def test_bad_cost_matrices_are_named(costs):
    with pytest.raises(qwd.InputError, match="costs"):
        qwd.transport_from_costs(costs)


@pytest.mark.parametrize(
    "option", [{"method": "lap"}, {"device": "tpu"}, {"memory": "lots"}, {"client": 1}]
)
def test_bad_options_are_named(option):
    with pytest.raises(qwd.InputError, match=next(iter(option))):
        qwd.distance([[0]], [[1]], **option)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, float])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_value_alone_on_a_line(rng, pot, dtype, weighted):
    x, y = (rng.uniform(0, 255, (count, 1)).astype(dtype) for count in (300, 211))
    a, b = (rng.integers(0, 4, 300), rng.random(211)) if weighted else (None, None)
    expected = pot(np.abs(np.subtract(x, y.T, dtype=float)), a, b)
    assert qwd.distance(x, y, weights_x=a, weights_y=b) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("writeable", [False, True])
def test_a_matrix_of_costs_is_left_as_it_was(rng, certified, writeable):
    costs, weights = rng.random((400, 400)), rng.random((2, 400))
    given = costs.copy()
    given.setflags(write=writeable)
    certified(qwd.transport_from_costs(given, *weights), costs, *weights)
    assert np.array_equal(given, costs)


@pytest.mark.parametrize(("n", "m"), [(1024, 1024), (250, 199)])
def test_the_largest_problems_that_need_no_pool(rng, certified, monkeypatch, n, m):
    monkeypatch.setattr(tuning, "MOST_SMALL_NODES", {True: 2048, False: 450})
    monkeypatch.delattr(solve, "column_generation")
    x, y = (rng.integers(256, size=(count, 8, 8, 3), dtype=np.uint8) for count in (n, m))
    certified(qwd.transport(x, y), cdist(x.reshape(n, -1), y.reshape(m, -1)) / 255)


def test_a_large_shifted_cloud_in_the_plane(rng, certified):
    x, y = rng.normal(size=(1500, 2)), rng.normal(size=(1201, 2)) + 1
    certified(qwd.transport(x, y), np.linalg.norm(x[:, None] - y, axis=2))


def test_a_quick_solve_without_a_proof_gives_way_to_the_general_solver(rng, pot, monkeypatch):
    costs, ones, diagonal = rng.random((9, 9)), np.ones(9, int), np.arange(9)
    unproved = Solution(diagonal, diagonal, ones, costs.diagonal(), np.zeros(9), np.zeros(9))
    answers = iter([unproved, None])
    monkeypatch.setattr(solve, "shortest_paths", lambda *_: next(answers))
    assert solve.least_cost(costs, ones, ones) == pytest.approx(pot(costs), rel=1e-12)
