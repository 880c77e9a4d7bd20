"""Runs and experiments that releases have written. Each folder's name starts with its format."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from qgan_demo import Config, Run, experiment, resume, sample, translate
from qgan_demo.training.origin import Origin

pytestmark = pytest.mark.usefixtures("no_plots", "small_model")

STORED = Path(__file__).parent / "stored"
RAMP = (np.arange(8 * 32 * 32 * 3) % 251).astype(np.uint8).reshape(8, 32, 32, 3)
RUNS = sorted(file.parent.name for file in STORED.glob("*/expected.npy"))
DROPPED = {
    "1-best": {"critic_rate": 2},
    "2-gan": {"critic_rate": 2, "augment": True},
    "2-stargan": {"critic_rate": 2},
}


@pytest.mark.parametrize("name", RUNS)
def test_a_run_gives_the_same_images_and_resumes(name, tmp_path, caplog):
    folder, data = shutil.copytree(STORED / name, tmp_path / name), RAMP
    if "stargan" in name:
        data = {"dark": RAMP[:4] // 2, "light": RAMP[:4]}
        images = translate(folder, RAMP[:1], "dark", styles=2, device="cpu").images
    else:
        images = sample(folder, 2, device="cpu")
    np.testing.assert_allclose(images, np.load(folder / "expected.npy").astype(int), atol=1)

    before, stored = Run.open(folder), json.loads((folder / "config.json").read_text())
    if before.origin.built_in:  # its pixels depend on the fonts' renderer, which is not under test
        stored["data"]["digest"], data = Origin.read(None, Config.of())[0].digest, None
        (folder / "config.json").write_text(json.dumps(stored))
    assert [record["step"] for record in resume(folder, data, steps=3).log()] == [0, 2, 3]
    after = Run.open(folder)
    assert vars(after.config) == vars(before.config) | {"steps": 3}
    assert after.dropped == DROPPED.get(name, {})
    assert all(f"started with {setting}" in caplog.text for setting in after.dropped)


@pytest.mark.parametrize("name", ["1-experiment", "2-experiment"])
def test_an_interrupted_experiment_resumes(name, tmp_path, monkeypatch):
    monkeypatch.setattr("qgan_demo.baselines.results.Results._plot", lambda *_: None)
    folder = shutil.copytree(STORED / name, tmp_path / name)
    stored = json.loads((folder / "qgan-0/scores.json").read_text())["scores"]
    first, second = experiment(RAMP, folder, resume=True).scores
    assert ([first], second["step"]) == (stored, 2)


def test_an_array_whose_fourth_channel_was_taken_for_alpha_is_read_as_it_was(tmp_path):
    folder = shutil.copytree(STORED / "2-qgan", tmp_path / "run")
    np.save(tmp_path / "rgba.npy", np.pad(RAMP, [(0, 0)] * 3 + [(0, 1)], constant_values=255))
    resume(folder, tmp_path / "rgba.npy", steps=3)
    assert resume(folder, steps=4).log()[-1]["step"] == 4


@pytest.mark.parametrize("name", ["2-qgan", "2-stargan"])
def test_a_run_on_a_folder_with_splits_still_reads_all_of_them(name, tmp_path):
    images = RAMP if name == "2-qgan" else np.concatenate([RAMP[:4] // 2, RAMP[:4]])
    for index, image in enumerate(images):
        place = tmp_path / "root" / ("train", "val")[index // 4] / "ab"[index // 2 % 2]
        place.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(place / f"{index}.png")
    file = shutil.copytree(STORED / name, tmp_path / "run") / "config.json"
    stored = json.loads(file.read_text().replace('"dark"', '"train"').replace('"light"', '"val"'))
    stored["data"]["path"] = str(tmp_path / "root")
    file.write_text(json.dumps(stored))
    assert resume(file.parent, steps=3).log()[-1]["step"] == 3
