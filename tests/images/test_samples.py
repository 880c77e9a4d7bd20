from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from qwd import InputError
from qwd.images import STYLES, house_numbers


@pytest.mark.parametrize(("size", "shape"), [(1, (1, 1)), (64, (64, 64)), ((48, 16), (16, 48))])
@pytest.mark.parametrize("count", [0, 3])
def test_shape(count, size, shape):
    images = house_numbers(count, size=size)
    assert (images.shape, images.dtype) == ((count, *shape, 3), np.uint8)


def test_a_seed_fixes_each_image_whatever_the_count():
    assert_array_equal(house_numbers(150, seed=1)[:70], house_numbers(70, seed=1))


def test_no_image_is_near_another_within_or_across_seeds():
    rows = np.concatenate([house_numbers(200, seed=seed) for seed in (0, 1)]).reshape(400, -1) / 255
    squares = (rows**2).sum(1)
    distances = squares[:, None] + squares - 2 * rows @ rows.T
    assert distances[np.triu_indices(400, 1)].min() > 2**2


def test_every_image_shows_something_at_its_centre():
    centres = house_numbers(300)[:, 6:26, 8:24].reshape(300, -1, 3)
    assert np.ptp(centres, axis=1).max(-1).min() > 30


def test_styles_differ_far_more_than_samples_of_one_style():
    def colour(style, seed=0):
        return house_numbers(100, size=16, style=style, seed=seed).mean((0, 1, 2))

    colours = {style: colour(style) for style in STYLES}
    within = max(np.linalg.norm(colours[style] - colour(style, 1)) for style in STYLES)
    assert min(np.linalg.norm(a - b) for a, b in combinations(colours.values(), 2)) > 4 * within


@pytest.mark.parametrize("mistake", [{"count": -1}, {"count": 2.5}, {"seed": -1}, {"style": "x"}])
def test_mistakes_are_named(mistake):
    with pytest.raises(InputError, match=next(iter(mistake))):
        house_numbers(**{"count": 1, **mistake})
