import itertools

import numpy as np
import pytest
from PIL import Image

import qwd
from benchmarks.copies_edits import EDITS, as_jpeg, edited
from benchmarks.copies_simple import SIMPLE, framed
from benchmarks.copies_unseen import UNSEEN, WATCHED
from qwd.copies import Gallery, matching, pooled_families, search
from qwd.images import load_points

POOL = qwd.house_numbers(800)[:]
REAL, FRESH = POOL[:400], POOL[400:]
DRAWINGS = SIMPLE | WATCHED | UNSEEN


def textures(count, seed, side=32):
    """Random images with about the spectrum of photographs."""
    noise = np.random.default_rng(seed).normal(size=(count, side, side, 3))
    waves = np.hypot(*np.meshgrid(*[np.fft.fftfreq(side)] * 2))[..., None]
    images = np.fft.ifft2(np.fft.fft2(noise, axes=(1, 2)) / (waves + 0.03) ** 1.5, axes=(1, 2)).real
    return (128 + 50 * images / images.std()).clip(0, 255).astype(np.uint8)


def pairs(found):
    return set(zip(found.rows.tolist(), found.columns.tolist(), strict=True))


def share_found(found, count):
    return len(pairs(found) & {(k, k) for k in range(count)}) / count


@pytest.mark.parametrize("edit", EDITS)
def test_each_edit_is_found_in_either_direction(edit):
    y = np.concatenate([edited(REAL[:40], [edit]), FRESH[:60]])
    forth, back = qwd.find_copies(REAL[:200], y), qwd.find_copies(y, REAL[:200])
    assert share_found(forth, 40) >= 0.85
    assert forth.count <= 41
    assert pairs(back) == {(column, row) for row, column in pairs(forth)}


def test_the_deepest_crops_are_found_anywhere_and_in_every_orientation():
    cases = list(itertools.product((0, 4, 8), (0, 4, 8), range(4), (1, -1)))
    x = textures(200, 0)
    y = [
        np.rot90(image[top : top + 24, left : left + 24], turns)[:, ::flip]
        for image, (top, left, turns, flip) in zip(x, cases, strict=False)
    ]
    found = qwd.find_copies(x, y)
    assert pairs(found) == {(k, k) for k in range(len(cases))}
    for column, edit in zip(found.columns, found.edits, strict=True):
        turns, flip = cases[column][2:]
        assert ("cropped" in edit, "mirrored" in edit) == (True, flip < 0)
        assert "turned" in edit or turns % 2 == 0


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda image: image, "identical"),
        (lambda image: image[:, ::-1], "mirrored"),
        (np.rot90, "turned"),
        (lambda image: np.roll(image[:, ::-1], 2, 0), "mirrored, shifted"),
        (lambda image: image.repeat(2, 0).repeat(2, 1), "rescaled"),
        (lambda image: image // 2, "darker"),
        (lambda image: edited([image], ["contrast"])[0], "contrast changed"),
        (lambda image: edited([image], ["grey"])[0], "grey"),
        (lambda image: np.minimum(image, 225) + np.uint8([0, 0, 30]), "recoloured"),
        (lambda image: edited([image], ["rescale"])[0], "blurred"),
        (lambda image: edited([image], ["noise"])[0], "noisy"),
        (lambda image: edited([image], ["mark"])[0], "marked"),
    ],
)
def test_edits_are_named(change, words):
    x = textures(9, 1)
    edits = qwd.find_copies(x, list(map(change, x))).edits
    assert len(edits) == 9
    assert edits.count(words) >= 7, edits


def test_a_mark_is_named_whichever_set_has_it():
    x = textures(100, 1)
    y = edited(x, ["mark"])
    assert qwd.find_copies(x, y).edits.count("marked") >= 85
    assert qwd.find_copies(y, x).edits.count("marked") >= 85


def test_which_is_darker_follows_the_order_of_the_sets():
    x = textures(9, 1)
    assert set(qwd.find_copies(x // 2, x).edits) == {"brighter"}


def test_files_of_any_size_and_shape(tmp_path):
    (tmp_path / "a").mkdir(), (tmp_path / "b").mkdir()
    sizes = [(300, 200), (200, 300), (400, 100), (40, 40), (150, 150)]
    for k, (image, size) in enumerate(zip(textures(5, 2, 48), sizes, strict=True)):
        (photo := Image.fromarray(image).resize(size, Image.BICUBIC)).save(tmp_path / f"a/{k}.png")
        square = photo.crop((0, 0, size[0] * 0.8, size[1])).transpose(Image.ROTATE_90)
        (photo if k == 4 else square.resize((64, 64))).save(tmp_path / f"b/{k}.png")
    found = qwd.find_copies(tmp_path / "a", tmp_path / "b")
    assert pairs(found) == {(k, k) for k in range(5)}
    assert (found.exact, found.near) == (1, 4)


@pytest.mark.parametrize("kind", [*SIMPLE, *UNSEEN, "house numbers", "framed"])
def test_simple_images_are_not_copies_by_chance(kind):
    if kind in DRAWINGS:
        images = DRAWINGS[kind](600, np.random.default_rng(5))
    else:
        images = POOL[:600] if kind == "house numbers" else framed(textures(600, 3))
    # Among so many, some pieces are the same one turned, and some charts differ in one value.
    allowed = {"pieces": 3, "bar charts": 6, "pie charts": 9, "flats": 0, "framed": 0}.get(kind, 1)
    assert qwd.find_copies(images[:300], images[300:]).near <= allowed
    assert qwd.find_copies(images[:590], images[590:]).near <= 1
    assert qwd.find_copies(images[:20], images[20:40]).near <= allowed // 6
    assert qwd.find_copies(images[40:46]).near == 0


@pytest.mark.parametrize("count", [5, 300])
@pytest.mark.parametrize("kind", ["shapes", "crosses", "skies", "sprites", "bar charts"])
def test_drawings_saved_as_jpeg_are_found(kind, count):
    x = DRAWINGS[kind](count, np.random.default_rng(6))
    y = np.array([as_jpeg(Image.fromarray(image), 90) for image in x[:40]])
    assert share_found(qwd.find_copies(x, y), len(y)) >= 0.8
    assert 0.8 * len(y) <= qwd.find_copies(np.concatenate([x, y])).count <= len(y) + 1


def test_several_saves_of_one_plain_drawing_are_one_family():
    x = SIMPLE["crosses"](100, np.random.default_rng(7))
    saves = [as_jpeg(Image.fromarray(x[0]), quality) for quality in range(86, 98, 2)]
    found = qwd.find_copies(np.concatenate([x, saves]))
    assert [family.tolist() for family in found.families] == [[0, *range(100, 106)]]


def test_one_digit_in_one_font_is_no_copy():
    sets = (np.split(qwd.house_numbers(1000, seed=seed), 2) for seed in range(3))
    assert sum(qwd.find_copies(*halves).count for halves in sets) == 0


def test_black_padding_hides_nothing():
    x = textures(100, 9)
    shifted = np.pad(x[:30], [(0, 0), (4, 0), (4, 0), (0, 0)])[:, :32, :32]
    y = np.concatenate([shifted, framed(x[30:60])])
    assert share_found(qwd.find_copies(x, y), 60) > 0.9


def test_blank_images_count_only_if_identical():
    white, grey = np.full((2, 20, 30, 3), [[[[255]]], [[[254]]]], np.uint8)
    found = qwd.find_copies([white, REAL[0]], [grey, white[:, :20], white])
    assert (pairs(found), found.edits) == ({(0, 2)}, ("identical",))


@pytest.mark.parametrize("side", [1, 2, 7])
def test_single_tiny_images(side):
    image = REAL[:1, :side, :side]
    assert (qwd.find_copies(image, image).exact, qwd.find_copies(image).count) == (1, 0)


def test_an_identical_image_is_found_between_mixed_and_uniform_sizes():
    blank = np.zeros_like(REAL[0])
    found = qwd.find_copies(iter([blank, REAL[1, :20]]), np.stack([REAL[2], blank]))
    assert (pairs(found), found.exact) == ({(0, 1)}, 1)


def test_a_result_outlives_the_callers_array():
    x = np.concatenate([REAL[:5], REAL[:1]])
    found = qwd.find_copies(x)
    x[:] = 0
    assert np.array_equal(found.sets[0][5], REAL[0])


def test_float_images_meet_their_bytes():
    floats = np.concatenate([REAL[:5] / 255, REAL[5:10] / 256])
    found = qwd.find_copies(REAL[:50], floats)
    assert (found.originals.tolist(), found.exact) == (list(range(10)), 5)


def test_thousands_of_equal_images_give_a_pair_each():
    one, others = np.split(textures(100, 8), [1])
    x = np.concatenate([one.repeat(3000, 0), others[:49]])
    y = np.concatenate([one.repeat(2000, 0), one[:, ::-1].repeat(2000, 0), others[49:]])
    found = qwd.find_copies(x, y)
    assert (found.exact, found.near, found.distinct) == (2000, 2000, (50, 52))
    assert len(found.rows) < len(x) + len(y)
    assert set(found.rows) == set(range(3000))
    assert [len(family) for family in qwd.find_copies(y).families] == [4000]


def test_a_generator_that_repeats_a_few_images_with_noise():
    x = textures(100, 4)
    y = edited(x[np.arange(300) % 5], ["noise"])
    assert qwd.find_copies(x, y).originals.tolist() == [k % 5 for k in range(300)]
    assert [len(family) for family in qwd.find_copies(y).families] == [60] * 5


def test_families_keep_their_first_member():
    x = textures(30, 5)
    x[[20, 3]] = edited(x[[9, 9]], ["mirror", "crop"])
    x[[25, 7]] = x[[20, 12]]
    found = qwd.find_copies(x)
    assert [family.tolist() for family in found.families] == [[3, 9, 20, 25], [7, 12]]
    assert sorted(found.columns) == [9, 12, 20, 25]
    assert (found.count, len(found.keep), qwd.find_copies(x[found.keep]).count) == (4, 26, 0)
    with pytest.raises(qwd.InputError, match="within one set"):
        _ = qwd.find_copies(x, x).families


def test_pooled_families_join_both_sets_and_leave_others_alone():
    images = textures(40, 6)
    images[[1, 21, 22, 31]] = images[[0, 0, 0, 30], ::-1]
    x, y = map(Gallery, load_points(images[:20], images[20:]))
    labels = pooled_families(x, y, search(x, y))
    assert np.flatnonzero(labels == labels[0]).tolist() == [0, 1, 21, 22]
    assert (labels[30], len(set(labels))) == (labels[31], 36)


def test_a_network_adds_candidates(monkeypatch):
    def blind(index, queries, count, own):
        zeros = np.zeros((len(queries), count), int)
        return matching.Candidates(zeros, zeros, zeros, np.full(zeros.shape, -np.inf))

    def colours(images):
        return np.sort(images.reshape(len(images), -1, 3), 1)[:, ::64] - 128.0

    monkeypatch.setattr("qwd.copies.index.Index.candidates", blind)
    x = textures(30, 7)
    y = np.rot90(x[:10], axes=(1, 2))
    assert qwd.find_copies(x, y).count == 0
    assert qwd.find_copies(x, y, features=colours).originals.tolist() == list(range(10))
    assert qwd.find_copies(np.concatenate([x, y]), features=colours).count == 10


def test_a_budget_that_is_too_small_is_refused():
    with pytest.raises(qwd.InputError, match="--memory"):
        qwd.find_copies(REAL, FRESH, memory="10MB")


def test_vectors_count_if_nearly_equal():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 300, 200))
    y[:10], y[10:15] = x[:10] + rng.normal(0, 0.05, (10, 200)), x[10:15]
    found = qwd.find_copies(x, y)
    assert (pairs(found), found.exact) == ({(k, k) for k in range(15)}, 5)
    assert qwd.find_copies(np.concatenate([x, y])).count == 15
    with pytest.raises(qwd.InputError, match="hold vectors"):
        qwd.find_copies(x, y, features=np.asarray)
    with pytest.raises(qwd.InputError, match="the other vectors"):
        qwd.find_copies(x, REAL)
    with pytest.raises(qwd.InputError, match="one shape"):
        qwd.find_copies(x, y[:, 1:])


@pytest.mark.parametrize(("dimension", "embedded"), [(1, 1), (2, 2), (3, 3), (2, 100)])
def test_close_points_in_few_dimensions_are_chance(dimension, embedded):
    rng = np.random.default_rng(dimension)
    points = rng.normal(size=(4000, dimension)) @ rng.normal(size=(dimension, embedded))
    assert qwd.find_copies(points[:2000], points[2000:]).count == 0
    assert qwd.find_copies(points[:3990], points[3990:]).count == 0


def test_known_duplicates_of_cifar(data_dir):
    from benchmarks.copies import known_pairs

    train, test = known_pairs(data_dir)
    x = np.concatenate([train, qwd.load_images(data_dir / "cifar10_train.zip")[::5]])
    found = qwd.find_copies(
        x, np.concatenate([test, qwd.load_images(data_dir / "cifake.zip")[::5]])
    )
    assert share_found(found, len(test)) >= 0.9
    assert found.columns.max() < len(test)
