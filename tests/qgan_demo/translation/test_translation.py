import json

import numpy as np
import pytest
from PIL import Image

import qwd
from qgan_demo import Run, evaluate, translate
from qgan_demo.translation.stargan import StarGAN


def cell(picture, row, column):
    return np.asarray(picture)[34 * row :, 34 * column :][:32, :32]


def test_train_on_the_built_in_domains_and_repeat_the_line_to_resume(qgan, no_plots):
    line = (
        "train --method stargan --algebra ph4 --width 4 --widest 8 --out run --domains neon,brass"
    )
    printed = qgan(*line.split(), "--steps", 1)
    assert "Domains: brass (1,024), neon (1,024)" in printed
    assert "layout kept" in printed
    assert json.loads(qgan(*line.split(), "--steps", 2, "--resume", "--json"))["step"] == 2
    assert Run.open("run").config.domains == ("brass", "neon")


def test_the_three_outputs_hold_the_same_translations(qgan, translator, domains_folder, domains):
    for out in ("folder", "arrays.npz", "grid.png"):
        line = ["translate", translator.path, domains_folder / "brick", "--to", "enamel"]
        assert "Wrote 32 images" in qgan(*line, "--styles", 2, "--out", out)
    images, folder = np.load("arrays.npz")["images"], qwd.load_images("folder")
    np.testing.assert_array_equal(folder, images)
    assert list(folder.names[2:4]) == ["00002-00001.png", "00003-00001.png"]
    with Image.open("grid.png") as picture:
        column = [cell(picture, row, 5) for row in range(3)]
    np.testing.assert_array_equal(column, [domains["brick"][5], images[10], images[11]])


def test_style_seed_and_domain_each_change_the_translation(translator, domains):
    def images(to="enamel", **options):
        return translate(translator.path, domains["brick"][:1], to, **options).images

    np.testing.assert_array_equal(images(), images())
    assert len({i.tobytes() for i in [*images(styles=2), *images(seed=1), *images("brick")]}) == 4


def test_each_reference_is_one_style_for_all_sources(translator, domains):
    sources, references = np.concatenate([*domains.values()])[:18], domains["enamel"][:2]
    result = translate(translator.path, sources, "enamel", reference=references)
    alone = translate(translator.path, sources[17:], "enamel", reference=references[1:])
    np.testing.assert_allclose(result.images[35], alone.images[0].astype(int), atol=12)
    assert not np.array_equal(result.images[34], result.images[35])
    second_band = [cell(result.picture(), *place) for place in ((3, 2), (5, 0), (5, 2))]
    np.testing.assert_array_equal(second_band, [sources[17], references[1], result.images[35]])


def test_single_files_of_any_size_and_no_input_is_replaced(qgan, translator):
    Image.fromarray(qwd.house_numbers(1, size="90x60")[0]).save("photo.png")
    line = ["translate", translator.path, "photo.png", "--to", "brick", "--reference", "photo.png"]
    assert json.loads(qgan(*line, "--out", "one.npz", "--json"))["count"] == 1
    assert "one of the inputs" in qgan(*line, "--out", "photo.png", status=2)
    assert "one style" in qgan(*line, "--out", "x.png", "--styles", 2, status=2)


def test_mistakes_name_their_remedy(qgan, translator, run, images_file):
    for line, message in [
        (["translate", translator.path, images_file, "--to", "x"], "domains are: brick, enamel"),
        (["translate", translator.path, images_file, "--to", "brick", "--styles", 0], "styles"),
        (["translate", run.path, images_file, "--to", "brick"], "--method stargan"),
        (["sample", translator.path], "qgan translate"),
        (["train", "--algebra", "ph4"], "wqgan has no setting algebra"),
        (["train", "--method", "stargan", "--init", "xavier"], "no effect with the algebra"),
        (["train", "--method", "stargan", "--depth", 5], "one pixel"),
        (["train", "--method", "stargan", "--preset", "best", "--cycle", 1], "cycle has no effect"),
    ]:
        assert message in qgan(*line, "--out", "new", status=2)


def colours(images):
    return images.mean((1, 2))


def test_evaluation_tells_a_copy_from_a_recolouring(translator, domains, monkeypatch):
    def scores(change):
        def fake(self, sources, styles):
            return change(sources.repeat(len(styles) // len(sources), 0))

        monkeypatch.setattr(StarGAN, "translate", fake)
        return evaluate(translator.path, count=16, features=colours).scores[2]

    copy = scores(lambda images: images)
    assert (copy.target, copy.guidance, copy.n, copy.styles) == ("enamel", "latent", 4, 2)
    assert (copy.fid, copy.debiased) == pytest.approx((copy.source_fid, copy.source_debiased))
    assert (copy.diversity, copy.layout) == (0, 1)
    blue = scores(lambda images: images[..., ::-1].copy())
    assert (blue.fid < blue.source_fid / 2, blue.layout) == (True, 1)
    other = scores(lambda images: domains["enamel"][: len(images)])
    assert other.diversity > 0 and other.layout < 1


def test_evaluate_prints_every_target_and_guidance(qgan, translator, domains_folder, small_model):
    printed = qgan("evaluate", translator.path, "--count", 8)
    assert printed.count("reference") == 2 and "not LPIPS" in printed
    result = json.loads(qgan("evaluate", translator.path, domains_folder, "--count", 8, "--json"))
    assert result["fid"] == pytest.approx(np.mean([row["fid"] for row in result["scores"]]))
    assert f"{result['fid']:.1f}" in printed and result["diversity"] > 0


def test_too_large_a_grid_is_refused_before_the_work(translator, domains, tmp_path, monkeypatch):
    monkeypatch.delattr(StarGAN, "translate")
    with pytest.raises(qwd.InputError, match="A grid holds up to"):
        translate(translator.path, domains["brick"], "enamel", styles=5000, out=tmp_path / "a.png")
