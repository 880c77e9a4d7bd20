"""The translator's preset `best`."""

import numpy as np
import pytest
import safetensors.torch
import torch

from qgan_demo import resume, train, translate
from qgan_demo.translation.augment import jitter
from qgan_demo.translation.networks import Design
from qgan_demo.translation.unet import UNetTranslator
from qwd import InputError

pytestmark = pytest.mark.usefixtures("small_model", "no_plots")


def test_jitter_moves_all_channels_alike_by_at_most_an_eighth():
    dots = torch.zeros(400, 6, 32, 32)
    dots[:, :, 15:17, 7:9] = 1
    moved = jitter(dots, 64, torch.Generator().manual_seed(0))
    assert moved[:, 0].equal(moved[:, 5])
    down, across = (
        moved[:, 0].sum(axis) @ (torch.arange(64) + 0.5) / moved[:, 0].sum((1, 2))
        for axis in (2, 1)
    )
    assert (across > 32).float().mean() == pytest.approx(0.5, abs=0.07)
    for shifts in (down - 32, (across - 32).abs() - 16):
        assert [shifts.min(), shifts.max()] == pytest.approx([-8, 8], abs=0.3)


def test_the_generator_cannot_tell_the_border_of_a_flat_image():
    generator = UNetTranslator(Design(domains=2, width=4, depth=3))
    painted = generator(torch.full((1, 3, 32, 32), 0.5), torch.randn(1, 64))
    assert (painted - 0.5).abs().max() > 1e-3
    assert painted.std((2, 3)).max() < 1e-5


def test_most_sources_change_their_domain_and_no_image_is_a_fake_in_its_own(tiny):
    method = tiny("stargan", "best", domains=("a", "b", "c"), batch=2000).build("cpu")
    source, foreign, target = method.draw_domains(torch.Generator().manual_seed(0))
    assert (source != foreign).all()
    assert len(torch.stack([source, target], 1).unique(dim=0)) == 9
    assert (source == target).float().mean() == pytest.approx(1 / 8, abs=0.03)


@pytest.mark.parametrize("settings", [{"algebra": "ph3", "batch": 2}, {"size": 128}], ids=str)
def test_other_algebras_batches_and_sizes_take_a_step(tiny, settings):
    method = tiny("stargan", "best", domains=("a", "b"), **settings).build("cpu")
    side = method.config.size
    method.prepare(*np.random.default_rng(0).integers(256, size=(2, 4, side, side, 3), dtype="u1"))
    assert all(loss.isfinite() for loss in method.step(1).values())


def test_only_training_needs_the_download(domains, tiny, tmp_path, monkeypatch):
    config = tiny("stargan", "best", decay=0)
    whole = train(domains, tmp_path / "whole", config, device="cpu")
    train(domains, tmp_path / "parts", tiny("stargan", "best", decay=0, steps=2), device="cpu")
    parts = resume(tmp_path / "parts", domains, steps=4, device="cpu")
    weights = (safetensors.torch.load_file(run.checkpoint) for run in (whole, parts))
    torch.testing.assert_close(*weights, rtol=0, atol=0)
    assert whole.checkpoint.stat().st_size < 1e6  # the ResNet alone has 11 MB

    def offline(*_, **__):
        raise InputError("offline")

    monkeypatch.setattr("qwd.runtime.hub.load_model", offline)
    assert len(translate(whole.path, domains["brick"], "enamel").images) == 16
    with pytest.raises(InputError, match="offline"):
        train(domains, tmp_path / "new", config)
    assert not (tmp_path / "new").exists()


def test_it_learns_to_recolour_and_keeps_the_layout(tiny, tmp_path, red_and_blue):
    config = tiny("stargan", "best", steps=60, check_every=60, width=8, learning_rate=0.02)
    last = train(red_and_blue, tmp_path, config).log()[-1]
    assert last["debiased"] < 0.5 * last["source_debiased"]
    assert last["layout"] > 0.7
