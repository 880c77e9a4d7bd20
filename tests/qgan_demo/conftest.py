from functools import partial

import numpy as np
import pytest
import torch
from PIL import Image

import qwd
from qgan_demo import Config, train
from qgan_demo.cli import main


def write_folder(images, folder):
    folder.mkdir(parents=True)
    for index, image in enumerate(images):
        Image.fromarray(image).save(folder / f"{index:05}.png")
    return folder


@pytest.fixture
def photos(pixels, tmp_path):
    return write_folder(pixels[:16], tmp_path / "photos")


@pytest.fixture(autouse=True)
def _seeded_and_private(monkeypatch, tmp_path):
    torch.manual_seed(0)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def pixels():
    return np.asarray(qwd.house_numbers(48))


@pytest.fixture(scope="session")
def images_file(pixels, tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "images.npy"
    np.save(path, pixels)
    return path


@pytest.fixture(scope="session")
def tiny():
    """Makes configurations whose steps take milliseconds."""

    def config(method="wqgan", preset="default", **settings):
        small = {"steps": 4, "width": 4, "batch": 4, "check_every": 2}
        small |= {"sampling_steps": 2} if method == "ddpm" else {"latent": 8}
        small |= {"widest": 8} if method == "stargan" else {}
        return Config.of(method, preset, **small | settings)

    return config


@pytest.fixture(scope="session")
def run(images_file, tiny, tmp_path_factory):
    """A finished run, which tests must leave unchanged."""
    return train(images_file, tmp_path_factory.mktemp("run"), tiny(), device="cpu")


@pytest.fixture(scope="session")
def domains():
    return {style: qwd.house_numbers(16, style=style) for style in ("brick", "enamel")}


@pytest.fixture(scope="session")
def red_and_blue():
    """Two domains of random blocks, which differ only in colour."""
    shapes = np.random.default_rng(0).integers(2, size=(2, 64, 4, 4, 1)).repeat(8, 2).repeat(8, 3)
    red, blue = (shapes * np.array([[230, 30, 30], [30, 30, 230]])[:, None, None, None]).astype(
        "u1"
    )
    return {"red": red, "blue": blue}


@pytest.fixture(scope="session")
def domains_folder(domains, tmp_path_factory):
    folder = tmp_path_factory.mktemp("domains")
    for name, images in domains.items():
        write_folder(images, folder / name)
    return folder


@pytest.fixture(scope="session")
def translator(domains_folder, tiny, tmp_path_factory):
    """A finished stargan run, which tests must leave unchanged."""
    return train(domains_folder, tmp_path_factory.mktemp("run"), tiny("stargan"), device="cpu")


@pytest.fixture
def qgan(in_process, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return partial(in_process, main, "qgan")


@pytest.fixture
def no_plots(monkeypatch):
    """Drawing the curves takes longer than a tiny run."""
    monkeypatch.setattr("qgan_demo.training.loop.plot_curves", lambda log, path: None)


@pytest.fixture
def small_model(monkeypatch):
    """Stands in for downloads with seeded random weights: timm's smallest network, or a ResNet."""
    import timm

    def load(name, **options):
        kind = "resnet18" if options.get("features_only") else "test_resnet"
        with torch.random.fork_rng():
            torch.manual_seed(0)
            network = timm.create_model(kind, zero_init_last=False, **options)
        network.pretrained_cfg["input_size"] = (3, 32, 32)
        return network.eval().requires_grad_(False), name

    monkeypatch.setattr("qwd.runtime.hub.load_model", load)
