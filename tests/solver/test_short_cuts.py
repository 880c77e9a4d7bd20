"""The short cuts for cost matrices are taken where they hold, and change no optimum."""

import numpy as np
import pytest

import qwd
from qwd.solver import certify


@pytest.fixture
def searches(monkeypatch):
    """The largest cost of each matrix that is searched."""
    seen, optimise = [], certify.optimise
    monkeypatch.setattr(
        certify, "optimise", lambda c, *rest: seen.append(c.dense().max()) or optimise(c, *rest)
    )
    return seen


def on_a_line(cost):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(130, 1)), rng.normal(size=90) + 1
    return cost(x, y), rng.integers(0, 5, 130), rng.random(90)


@pytest.mark.parametrize(
    "cost",
    [lambda x, y: (x - y) ** 2, np.multiply, lambda x, y: (x - y) ** 4, lambda x, y: abs(x - y)],
)
def test_convex_costs_on_a_line_need_no_search(searches, certified, pot, cost):
    costs, a, b = on_a_line(cost)
    assert certified(qwd.transport_from_costs(costs, a, b), costs, a, b) == pytest.approx(
        pot(costs, a, b), rel=1e-11
    )
    assert not searches


def test_greys_among_colours_need_no_search(searches):
    x, y = np.random.default_rng(0).random((2, 1500, 1)) ** [[[1]], [[2]]]
    value = qwd.distance(np.tile(x, 3), np.tile(y[:1001], 3))
    assert value == pytest.approx(3**0.5 * qwd.distance(x, y[:1001]), rel=1e-11)
    assert not searches


@pytest.mark.parametrize("cost", [lambda x, y: (x - y) ** 2, lambda x, y: 0 * x * y])
def test_one_bargain_that_the_probes_miss_is_found(searches, certified, cost):
    costs, *_ = on_a_line(cost)
    costs[1, 1] = -100
    assert certified(result := qwd.transport_from_costs(costs), costs)
    assert searches and result.plan[1, 1] > 0


@pytest.mark.parametrize("trapped", [False, True])
def test_forbidding_costs_count_in_full_only_if_the_plan_needs_them(searches, certified, trapped):
    rng = np.random.default_rng(0)
    costs = np.where(rng.random((150, 150)) < 0.2, rng.random((150, 150)), 1e6)
    if trapped:
        costs[0] = 1e6
    value = certified(qwd.transport_from_costs(costs), costs)
    assert (value > 1e6 / 150) == trapped == (max(searches) == 1e6)
