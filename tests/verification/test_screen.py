from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import qwd
from qwd.images import load_points
from qwd.runtime.terminal import Progress
from qwd.verification import axes, screen
from qwd.verification.costs import Points


@pytest.mark.parametrize("shape", [(1, 40), (7, 5), (150, 2)])
def test_the_cosines_are_orthonormal(shape):
    rows = axes.low_frequencies(*shape, 33)(np.eye(3 * np.prod(shape)))
    np.testing.assert_allclose(rows.T @ rows, np.eye(33), atol=1e-13)


@given(st.integers(0, 10**6), st.sampled_from([1, 2]), st.sampled_from([1e-130, 1, 1e130]))
def test_no_sketch_clears_a_pair_whose_cost_is_exceeded(seed, power, scale):
    rng = np.random.default_rng(seed)
    depth = rng.integers(2, 60)
    # Members on one line make the bound tight, in the kept axes and in the rest.
    x, y = rng.normal(size=(2, 30, 1)) * rng.normal(size=depth) + 10.0 ** rng.integers(5)
    x[rng.integers(30)] *= 10.0 ** rng.integers(12)
    costs = Points(*load_points(x * scale, y * scale), power, 0)
    lengths = (cdist(costs.x, costs.y) ** power).diagonal()
    g = rng.normal(size=30) * lengths
    whole = screen._Sketcher.whole(costs, lengths * (1 + 1e-12) - g, g)
    count = rng.integers(1, depth)
    along = axes.spanned_by(rng.normal(size=(60, depth)), count)
    some = replace(whole, count=count, project=along(count))
    for sketcher in (whole, some, replace(whole, dtype=np.float64)):
        in_doubt = np.zeros((30, 30), bool)
        for rows, columns, left in sketcher.tiles(np.arange(30), np.arange(30), 4000):
            in_doubt[np.ix_(rows, columns)] = left
        assert in_doubt.diagonal().all()


@pytest.mark.parametrize("swapped", [False, True])
def test_a_collapsed_set_is_screened_in_blocks_that_miss_no_pair(monkeypatch, swapped):
    monkeypatch.setattr(screen, "_TILE_SIDE", 250)
    monkeypatch.setattr(screen, "_SKETCH_WORK", 0)
    rng, images = np.random.default_rng(0), qwd.house_numbers(1210)
    collapsed = np.tile(images[1200:].clip(0, 250), (120, 1, 1, 1))
    sets = [images[:1200], collapsed + rng.integers(3, size=collapsed.shape, dtype=np.uint8)]
    costs = Points(*load_points(*sets[:: -1 if swapped else 1]), 1, 0)
    plan = qwd.transport(costs.x / 255, costs.y / 255)
    f, g = plan.f, plan.g + 1e-4
    whole = screen._Sketcher.whole(costs, f, g)
    assert screen._quickest(whole, f.argsort(), g.argsort()).count < whole.count
    in_doubt = np.zeros(costs.shape, bool)
    for pairs in screen.doubtful(costs, f, g, Progress("")):
        in_doubt[pairs] = True
    exceeded = f[:, None] + g > cdist(costs.x, costs.y) / 255
    assert exceeded.sum() >= 1200
    assert in_doubt[exceeded].all()
    assert in_doubt.mean() < 0.01
