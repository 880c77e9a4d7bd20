import io

import numpy as np
import pytest
from PIL import Image
from scipy.stats import fisher_exact, ttest_ind

import qwd
from benchmarks import compare_cases as cases
from qwd.comparison.findings.difference import fewer, welch

REAL, FRESH = np.split(qwd.house_numbers(600, size=24), 2)


@pytest.fixture(scope="module")
def reference():
    return qwd.Reference(REAL)


@pytest.mark.parametrize(
    ("change", "start"),
    [
        (cases.blur(1), "Blurrier: "),
        (cases.noise(12), "Noisier: "),
        (cases.cast(-30, -30, -30), "Darker: by "),
        (cases.cast(-15, -15, 30), "A blue cast: "),
        (cases.saturation(0.4), "Duller: "),
        (cases.contrast(0.6), "Flatter: "),
        (cases.repeats(8), "Less varied: "),
    ],
)
def test_each_flaw_is_the_first_finding(reference, change, start):
    findings = reference.compare(change(FRESH, np.random.default_rng(0))).findings
    assert findings[0].startswith(start)
    assert start == "Less varied: " or len(findings) <= 2


def test_a_fresh_sample_has_none(reference):
    assert reference.compare(FRESH).findings == []


def test_the_tests_are_scipys():
    x, y = np.random.default_rng(0).normal(size=(2, 20))
    assert welch(x, 3 * y[:9] + 1) == pytest.approx(ttest_ind(x, 3 * y[:9] + 1, equal_var=False)[1])
    assert fewer(30, 100, 4, 40) == pytest.approx(fisher_exact([[4, 36], [30, 70]], "less")[1])


def kinds(count, seed, colours):
    """Images in which one channel, the class, is much brighter."""
    images, classes = qwd.house_numbers(count, size=16, seed=seed) // 2, np.resize(colours, count)
    images[np.arange(count), :, :, classes] += 100
    names = np.array(["red", "green", "blue"])[classes].tolist()
    return qwd.ImageSet(images, list(map(str, range(count))), classes=names)


def test_a_missing_class_is_counted_or_inferred_or_shown_as_a_cluster():
    real, partial = kinds(450, 0, [0, 1, 2]), kinds(300, 1, [0, 1])
    counted, inferred = (qwd.compare(real, y).findings[0] for y in (partial, partial.pixels))
    assert counted == "No images of class blue: 33% of the reference, 0% here."
    assert inferred.startswith("No images of class blue: 33% of the reference, about ")
    unlabelled = qwd.compare(real.pixels, partial.pixels)
    assert unlabelled.findings[-1].startswith("Some kinds of image are missing")
    assert {real.classes[k] for k in unlabelled.differences[-1].examples} == {"blue"}


def test_folders_that_are_only_shards_are_no_classes():
    def sharded(images, shards):
        names = list(map(str, range(len(images))))
        return qwd.ImageSet(images, names, classes=[str(int(n) % shards) for n in names])

    result = qwd.compare(sharded(REAL, 4), sharded(FRESH // 2, 2))
    assert result.verdict == "different"
    assert not [line for line in result.findings if "class" in line]


def test_blur_is_not_mistaken_for_missing_classes(cifar):
    images, classes = cifar
    names = list(map(str, range(1500)))
    reference = qwd.Reference(qwd.ImageSet(images[:1500], names, classes=classes[:1500].tolist()))
    blurred = reference.compare(cases.blur(1)(images[1500:2500], None))
    assert not [line for line in blurred.findings if "class" in line]


def files(images, side, **saving):
    def saved(image):
        Image.fromarray(image).resize((side, side)).save(file := io.BytesIO(), **saving)
        return file.getvalue()

    return [saved(image) for image in images[:60]]


def test_compression_is_seen_and_named_although_size_would_hide_it():
    x = files(REAL, 160, format="JPEG", quality=92)
    worse, same = (files(FRESH, 160, format="JPEG", quality=quality) for quality in (50, 92))
    same, worse = sorted(qwd.rank(x, [same, worse], size=16), key=lambda result: result.labels[1])
    assert (same.verdict, worse.verdict) == ("indistinguishable", "different")
    assert "JPEG of quality 92 in the reference, JPEG of quality 50 here" in worse.findings[-1]


def test_other_sizes_and_formats_are_named_and_are_no_difference_by_themselves():
    x, y = files(REAL, 96, format="JPEG", quality=98), files(FRESH, 144, format="PNG")
    result = qwd.compare(x, y, size=16)
    assert (result.verdict, result.findings) == ("indistinguishable", [])
    assert "96x96 in the reference, 144x144 here" in result.notes[-3]
    assert "JPEG of quality 98 in the reference, PNG here" in result.notes[-2]
