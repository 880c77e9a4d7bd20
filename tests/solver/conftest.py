import numpy as np
import ot
import pytest
from scipy.spatial.distance import cdist

import qwd
from qwd.solver import tuning


@pytest.fixture(scope="session")
def certified():
    def check(result, costs, a=None, b=None):
        """Assert from first principles that `result` is optimal, and return its value."""
        a, b = (
            np.full(size, 1 / size)
            if w is None
            else np.divide(w, np.sum(w, dtype=float), dtype=float)
            for w, size in zip((a, b), costs.shape, strict=True)
        )
        plan = result.plan.toarray()
        size = (plan * np.abs(costs)).sum()
        rounding = 1e-15 * (np.abs(result.f).max() + np.abs(result.g).max()) + 1e-300
        slack = costs - (result.f[:, None] + result.g)
        assert plan.min() >= 0
        np.testing.assert_allclose(plan.sum(1), a, rtol=1e-12, atol=1e-15)
        np.testing.assert_allclose(plan.sum(0), b, rtol=1e-12, atol=1e-15)
        assert abs(result.distance - (plan * costs).sum()) <= 1e-11 * size + 1e-300
        assert (slack >= -1e-11 * np.abs(costs) - rounding).all()
        assert (plan * slack).sum() <= 1e-9 * size + rounding  # complementary slackness
        assert abs(result.lower_bound - a @ result.f - b @ result.g) <= 1e-11 * size + 4 * rounding
        assert 0 <= result.duality_gap <= 1e-9 * size + 1e-300
        return result.distance

    return check


@pytest.fixture(scope="session")
def pot():
    def solve(costs, a=None, b=None):
        a, b = (
            np.ones(n) if w is None else np.asarray(w, float)
            for w, n in zip((a, b), costs.shape, strict=True)
        )
        return (
            ot.emd2(a / a.sum(), b / b.sum(), costs - costs.min(), numItermax=10**9) + costs.min()
        )

    return solve


@pytest.fixture(scope="module", autouse=True)
def early_pool():
    """Problems of a few hundred points reach the pool, so that its tests can stay small."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tuning, "MOST_SMALL_NODES", {True: 700, False: 220})
        yield


@pytest.fixture(scope="class", params=["default", "pooled", "stalled"])
def path(request):
    """Small inputs as they run by default, and forced down the routes of larger ones."""
    with pytest.MonkeyPatch.context() as patch:
        if request.param != "default":
            patch.setattr(tuning, "MOST_SMALL_NODES", {True: 0, False: 0})
            patch.setattr(tuning, "LEAST_TO_SAMPLE", 8)
            patch.setattr(tuning, "CANDIDATES", 3)
            patch.setattr(tuning, "ROUGH_CANDIDATES", 2)
            patch.setattr(tuning, "THIN_CANDIDATES", 2)
        if request.param == "stalled":
            patch.setattr(tuning, "POT_NANOSECONDS", dict.fromkeys((False, True), (0, 0, 0)))
        yield


@pytest.fixture(
    scope="session",
    params=[
        "equal",
        "unequal",
        "weighted",
        "skewed",
        "collapsed",
        "noisy collapse",
        "both collapsed",
    ],
)
def image_problem(request, pot):
    """Two sets large enough for the pooled path, their weights, their costs and POT's optimum."""
    kind, rng = request.param, np.random.default_rng(0)
    x, y = (qwd.house_numbers(1100, size=12, seed=seed) for seed in (0, 1))
    weights = (None, None)
    if kind == "unequal":
        x = x[:701]
    elif kind in ("weighted", "skewed"):
        weights = rng.lognormal(0, 0.5 if kind == "weighted" else 3, (2, 1100))
    elif "collapse" in kind:
        y = np.tile(y[:5].clip(0, 250), (220, 1, 1, 1))
        x = np.tile(x[:100], (11, 1, 1, 1)) if "both" in kind else x
        y = y + rng.integers(0, 4, y.shape, np.uint8) if "noisy" in kind else y
    costs = cdist(x.reshape(len(x), -1), y.reshape(len(y), -1)) / 255
    return x, y, weights, costs, pot(costs, *weights)
