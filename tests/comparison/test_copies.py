import numpy as np
import pytest

import qwd
from qwd.comparison.statistics.copying import LEVEL, judge_copies, mixing_p_value
from qwd.copies import Gallery
from qwd.images import load_points
from qwd.solver import Resources

TRAIN, REAL, FRESH = np.split(qwd.house_numbers(600), 3)


def test_a_few_planted_copies_are_stated_and_named():
    y = np.concatenate([FRESH[:186], REAL[100:109, :, ::-1], REAL[7:12]])
    result = qwd.compare(REAL, y)
    copies = result.copies
    assert copies.originals[186:].tolist() == [*range(100, 109), *range(7, 12)]
    assert (result.verdict, copies.exact, copies.p_value) == ("copied", 5, 0.001)
    assert result.message.startswith(f"Copied: {copies.count} of the candidate's 200 images")
    pair = REAL[copies.rows[-1:]], y[copies.columns[-1:]]
    assert copies.distances[-1] == pytest.approx(qwd.distance(*pair))


def test_a_random_split_of_a_set_full_of_repeats_is_copied_although_the_test_is_quiet():
    pool = np.random.default_rng(0).permutation(np.tile(REAL[:100], (3, 1, 1, 1)))
    result = qwd.compare(pool[:200], pool[200:])
    assert (result.verdict, result.copies.p_value > 0.05) == ("copied", True)


def test_one_copy_is_stated_in_the_first_sentence_and_is_no_verdict():
    result = qwd.compare(REAL[:50], np.concatenate([FRESH[:49], REAL[:1]]))
    assert result.verdict == "indistinguishable"
    assert "1 of the candidate's 50 images has a copy in the reference" in result.message


@pytest.mark.parametrize(("n", "m"), [(16, 16), (30, 200), (200, 30)])
def test_copies_that_are_not_tested_could_not_have_passed_the_test(n, m):
    for count in range(1, 9):
        y = np.concatenate([REAL[:count], FRESH[count:m]])
        p_value = judge_copies(*map(Gallery, load_points(REAL[:n], y)), 0, Resources()).p_value
        family = np.r_[np.arange(n), np.arange(count), n + np.arange(count, m)]
        assert (p_value <= LEVEL) == (mixing_p_value(family, n, 0) <= LEVEL)


def test_copies_of_either_real_set_rank_below_a_poor_generator():
    candidates = {"train": TRAIN[:60], "held out": REAL[:60, :, ::-1], "poor": FRESH[:60] // 8}
    ranking = qwd.rank(REAL[:60], candidates, train=TRAIN)
    assert (ranking[0].labels[1], ranking.ranks[1]) == ("poor", 2)
    messages = {result.labels[1]: result.message for result in ranking}
    assert "60 images have a copy in the training set (60 " in messages["train"]
    assert "have a copy in the reference (0 " in messages["held out"]


def test_duplicates_that_fall_on_either_side_are_not_copying():
    family, random = np.r_[np.arange(200), np.arange(100)], np.random.default_rng(0)
    p_values = [mixing_p_value(random.permutation(family), 100, seed) for seed in range(30)]
    assert 0.35 < np.mean(p_values) < 0.75
    assert mixing_p_value(family, 200, 0) == 0.001
