import json
import subprocess
import sys

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import qwd
from qwd.comparison.batches import Batch
from qwd.comparison.views import vectors
from qwd.features import frechet_distance

REAL, FRESH = (qwd.house_numbers(300, size=16, seed=seed) for seed in (0, 1))
RANDOM = np.random.default_rng(0)


def levels(values):
    return np.rint(values).clip(0, 255).astype(np.uint8)


def blurred(images, sigma):
    return levels(gaussian_filter(images.astype(float), (0, sigma, sigma, 0)))


@pytest.fixture(scope="module")
def ranked():
    candidates = {
        "copy": levels(REAL + RANDOM.normal(0, 2, REAL.shape)),
        "blur 2": blurred(FRESH, 2),
        "blur 1": blurred(FRESH, 1),
        "fresh": FRESH,
        "noise": levels(FRESH + RANDOM.normal(0, 10, FRESH.shape)),
        "cast": levels(FRESH + np.array([20, 0, -20])),
        "collapse": np.tile(FRESH[:20], (15, 1, 1, 1)),
        "few": FRESH[:5],
    }
    ranking = qwd.rank(REAL, candidates)
    assert [list(candidates)[place] for place in ranking.order] == [r.labels[1] for r in ranking]
    return {result.labels[1]: result for result in ranking}


def test_the_ranking_undoes_the_raw_distances_taste_for_blur(ranked):
    order = list(ranked)
    assert (order[0], *order[-2:]) == ("fresh", "few", "copy")
    assert order.index("blur 1") < order.index("blur 2")
    assert ranked["blur 2"].distance < ranked["blur 1"].distance < ranked["fresh"].distance
    assert [ranked[name].verdict for name in ("fresh", "copy")] == ["indistinguishable", "copied"]


@pytest.mark.parametrize(
    ("name", "view"),
    [("blur 1", "patches"), ("noise", "patches"), ("cast", "colours"), ("collapse", "pixels")],
)
def test_each_fault_shows_in_its_view(ranked, name, view):
    result = ranked[name]
    assert result.verdict == "different"
    assert result.views[view].different
    assert result.views[view].score > 2 * result.views[view].standard_error


def test_rank_compare_and_the_distances_agree(ranked):
    alone = qwd.compare(REAL, FRESH)
    assert alone.to_dict() | {"labels": 0} == ranked["fresh"].to_dict() | {"labels": 0}
    figures = qwd.Reference(REAL).scores(FRESH)
    assert figures == {name: getattr(alone, name) for name in figures}
    assert alone.distance == qwd.distance(REAL, FRESH)
    assert alone.views["pixels"].score == pytest.approx(qwd.debiased_distance(REAL, FRESH))
    assert alone.views["pixels"].score != qwd.debiased_distance(REAL, FRESH, seed=1)
    assert alone.colour_shift == pytest.approx(FRESH.mean((0, 1, 2)) - REAL.mean((0, 1, 2)))


def test_a_small_or_float_candidate_changes_no_others_result():
    x, y = REAL[:100], FRESH[:100]
    (alone,), beside = qwd.rank(x, [y]), qwd.rank(x, [y, y[:16] // 2, (y + 0.3) / 256])
    assert beside[beside.order.index(0)].to_dict() == alone.to_dict()


@pytest.mark.parametrize("mapped", [False, True])
def test_a_result_outlives_the_callers_arrays(mapped, tmp_path):
    def page(result):
        result.save_report(tmp_path / "report.html")
        return result.colour_shift, (tmp_path / "report.html").read_bytes()

    sets = np.stack([REAL[:20], FRESH[:20]])
    expected = page(qwd.compare(*sets.copy()))
    if mapped:
        np.save(tmp_path / "sets.npy", sets)
        sets = np.load(tmp_path / "sets.npy", mmap_mode="r+")
    reference = qwd.Reference(sets[0])
    sets[0] = 0
    result = reference.compare(sets[1])
    sets[1] = 9
    assert page(result) == expected


def test_another_view_can_rank():
    candidates = [levels(FRESH[:100] * 0.8), FRESH[:100].transpose(0, 2, 1, 3)]
    by_shape, by_colours = (qwd.rank(REAL[:100], candidates, rank_by=v) for v in (None, "colours"))
    assert (by_shape.order, by_colours.order) == ((0, 1), (1, 0))
    assert by_colours[0].protocol == "qwd1-colours16x16-b10"


@pytest.mark.parametrize(("size", "outlier"), [(1, 0), (7, 0), (7, 1e16), (210, 0)])
def test_batches_get_their_exact_distances_however_they_are_joined(size, outlier):
    clouds = np.random.default_rng(0).integers(3, size=(5, size, 30)).astype(np.float32)
    clouds[:, 0, 0] = outlier
    expected = [[qwd.distance(x, y) for y in clouds] for x in clouds]
    order = np.random.default_rng(1).permutation(5 * size)  # the batches lie scattered in one set
    points, places = np.vstack(clouds)[order], order.argsort().reshape(5, size)
    x, y = [Batch(points, members) for members in places[:3]], np.vstack(clouds[3:])
    y = [Batch(y, members) for members in np.arange(2 * size).reshape(2, size)]
    np.testing.assert_allclose(vectors.vector_distances(x, y, 1.0).matrix, expected, rtol=1e-10)


def test_small_sets_get_the_distance_and_no_verdict(ranked):
    few = ranked["few"]
    assert (few.verdict, few.views, few.effect) == (None, {}, None)
    assert "at least 16 images in each set, and these have 300 and 5" in few.message
    assert few.distance == qwd.distance(REAL, FRESH[:5])


def test_false_alarms_are_rare_on_sorted_sets_of_unequal_size():
    def sample(count):
        points = RANDOM.normal(size=(count, 3))
        return points[np.argsort(points[:, 0])]

    results = [qwd.compare(sample(30), sample(36), seed=seed) for seed in range(40)]
    assert sum(result.verdict != "indistinguishable" for result in results) <= 5
    assert 0.35 < np.mean([result.views["pixels"].p_value for result in results]) < 0.65
    assert list(results[0].views) == ["pixels", "neighbours"]


def test_subsamples_are_stated():
    result = qwd.compare(RANDOM.normal(size=(10_001, 4)), RANDOM.normal(size=(16, 4)))
    assert "reference: a random 10,000 of the 10,001 vectors are scored and tested." in result.notes


def test_floats_and_mapped_files_give_the_same_scores(tmp_path):
    x, y = REAL[:40], FRESH[:40]
    np.save(tmp_path / "x.npy", (x + 0.01) / 255.02)
    other = qwd.compare(np.load(tmp_path / "x.npy", mmap_mode="r"), y.transpose(0, 3, 1, 2))
    plain = qwd.compare(x, y)
    assert other.score == plain.score
    for name, view in plain.views.items():
        assert other.views[name].score == pytest.approx(view.score, abs=1e-3)


def test_sets_without_variety():
    black = np.zeros((20, 4, 4, 3), np.uint8)
    ranking = qwd.rank(black, [black + 100, black, black + 1])
    assert ranking.order[-1] == 1
    darker = ranking[ranking.order.index(2)]
    assert (darker.verdict, darker.labels) == ("different", ("reference", "candidate 3"))
    assert darker.views["colours"].score == pytest.approx(3**0.5 / 255)
    json.dumps(ranking.to_dict(), allow_nan=False)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_scale_of_vectors_changes_no_test(scale):
    x, y = RANDOM.normal(size=(2, 40, 50))
    plain, scaled = (qwd.compare(k * x, k * y) for k in (1, scale))
    for name, view in scaled.views.items():
        assert view.p_value == pytest.approx(plain.views[name].p_value, abs=0.002)
    assert scaled.standard_error / scale == pytest.approx(plain.standard_error)
    assert scaled.precision == plain.precision


def test_features_of_the_reference_are_extracted_once():
    seen = []

    def corner(images):
        seen.append(len(images))
        return images[:, 0, 0]

    marked = FRESH[:40].copy()
    marked[:, 0, 0] = 255
    best, worst = qwd.rank(REAL[:40], [marked, FRESH[:40]], features=corner)
    assert sum(seen) == 120
    assert (best.views["features"].different, worst.views["features"].different) == (False, True)
    assert (worst.features, worst.protocol) == ("corner", "qwd1-corner-b4")
    assert worst.frechet_distance == pytest.approx(
        frechet_distance(REAL[:40, 0, 0], marked[:, 0, 0])
    )
    assert worst.matching.view == "features"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: qwd.compare(REAL, FRESH, seed=-1), "seed must"),
        (lambda: qwd.compare(REAL, FRESH, seed=None), "seed must"),
        (lambda: qwd.compare(REAL, FRESH, memory="10MB"), "Raise --memory"),
        (lambda: qwd.compare([[0]], [[1]], features=np.ravel), "reference holds vectors"),
        (lambda: qwd.rank(REAL, [FRESH], rank_by="features"), "add --features"),
        (lambda: qwd.rank(REAL, [FRESH], rank_by="beauty"), "one of shape, features"),
        (lambda: qwd.rank([[0]], [[[1]]], rank_by="shape"), "reference holds vectors"),
        (lambda: qwd.Reference(REAL).scores(FRESH[:5]), "candidate has 5"),
        (lambda: qwd.Reference(REAL).scores(FRESH[:, :8]), "--size"),
        (lambda: qwd.rank(REAL, FRESH), "list or a dict"),
        (lambda: qwd.rank(REAL, "folder"), "list or a dict"),
        (lambda: qwd.rank(REAL, []), "empty"),
        (lambda: qwd.rank(REAL, {"run 7": FRESH * np.nan}), "run 7 holds NaN"),
        (lambda: qwd.debiased_distance(REAL, FRESH[:1]), "y has one member"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(qwd.InputError, match=message):
        call()


def test_heavy_libraries_wait_until_they_are_used():
    script = (
        "import sys, qwd; qwd.loss, qwd.feature_extractor, qwd.compare([[0]], [[1]]);"
        "print(*{'torch', 'matplotlib', 'jinja2'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
