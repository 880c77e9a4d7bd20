import copy
import shutil

import numpy as np
import pytest
import safetensors.torch
import torch
from torch.nn.functional import l1_loss, softplus

from qgan_demo import Config, resume, train
from qgan_demo.training import checkpoint
from qgan_demo.training.batches import Batches, from_pixels
from qgan_demo.training.method import seed_for
from qgan_demo.translation.augment import crop_and_flip
from qgan_demo.translation.networks import Discriminator, Mapping, StyleEncoder, Translator
from qwd import InputError

TWO = ("brick", "enamel")


def counts(monkeypatch, **settings):
    """Weights of G, F, E and D at the paper's widths. Their values are never drawn."""

    def shapes_only(algebra, parts, block, variance, rng):
        return torch.empty(algebra.n, *parts), torch.empty(algebra.n, *block, device="meta")

    monkeypatch.setattr("qgan_demo.layers.linear.initial_weights", shapes_only)
    design = Config.of("stargan", "paper", domains=TWO, **settings).design()
    networks = (kind(design) for kind in (Translator, Mapping, StyleEncoder, Discriminator))
    return [sum(weight.numel() for weight in network.parameters()) for network in networks]


@pytest.mark.parametrize(
    ("algebra", "millions", "published"),
    [
        ("real", [43.21, 2.44, 20.80, 20.74], 87),
        ("quaternion", [10.82, 0.61, 5.20, 5.19], 22),
        ("ph3", [14.49, 0.82, 6.97, 6.95], 29),
        ("ph4", [10.83, 0.61, 5.20, 5.19], 22),
    ],
)
def test_the_papers_parameter_counts_with_its_level_for_faces(
    monkeypatch, algebra, millions, published
):
    found = np.array(counts(monkeypatch, algebra=algebra, depth=4)) / 1e6
    assert found == pytest.approx(millions, abs=0.02)
    assert round(found.sum()) == published


def test_the_real_model_without_that_level(monkeypatch):
    assert sum(counts(monkeypatch, algebra="real")) == 77_605_125


def test_checkpoints_shrink_by_three_quarters_with_four_components(tmp_path):
    sizes = {}
    for algebra in ("real", "quaternion", "ph4"):
        config = Config.of("stargan", algebra=algebra, domains=TWO, width=64, widest=128)
        checkpoint.save(config.build("cpu"), 0, 0, tmp_path / algebra)
        sizes[algebra] = (tmp_path / algebra).stat().st_size
    for algebra in ("quaternion", "ph4"):
        assert sizes[algebra] / sizes["real"] == pytest.approx(0.25, abs=0.01)


def test_a_step_is_the_four_plain_updates(domains, tiny):
    weights = {"diversity": 2.0, "cycle": 3.0, "r1": 0.5, "learning_rate": 1e-3, "decay": 0}
    config = tiny("stargan", domains=TWO, precision="float32", augment=False, **weights)
    method = config.build("cpu")
    ours = [method.generator, method.mapping, method.encoder, method.discriminator]
    G, F, E, D = plain = copy.deepcopy(ours)
    method.prepare(*domains.values())
    # Adam's first step is the sign of the gradient, which would hide the terms' weights.
    for name in method.optimizers:
        method.optimizers[name] = torch.optim.SGD(method.get_submodule(name).parameters())
    method.step(2)

    rng = torch.Generator().manual_seed(seed_for(config.seed, 2))
    source, target = torch.randint(2, (2, 4), generator=rng)
    batches = Batches([*domains.values()], torch.device("cpu"), torch.float32)
    x, *references = batches.draw_from(torch.cat([source, target, target]), rng).chunk(3)
    noise = torch.randn(8, 8, generator=rng).chunk(2)
    guides = [lambda i: F(noise[i], target), lambda i: E(references[i], target)]

    def descend(loss, *networks):
        for network in networks:
            own = [*network.parameters()]
            network.slopes = zip(
                own, torch.autograd.grad(loss, own, retain_graph=True), strict=True
            )
        for network in networks:
            for weight, slope in network.slopes:
                weight.data -= (1e-5 if network is F else 1e-3) * slope

    for style in guides:
        real = x.clone().requires_grad_()
        r1 = torch.autograd.grad(D(real, source).sum(), real, create_graph=True)[0].square()
        loss = softplus(-D(x, source)) + softplus(D(G(x, style(0)).detach(), target))
        descend((loss + 0.5 * r1.sum((1, 2, 3)) / 2).mean(), D)
    for style, learners in zip(guides, [(G, F, E), (G,)], strict=True):
        fake = G(x, style(0))
        loss = softplus(-D(fake, target)).mean() + l1_loss(E(fake, target), style(0))
        loss -= 2 * (3 / 4) * l1_loss(fake, G(x, style(1)).detach())
        descend(loss + 3 * l1_loss(G(fake, E(x, source)), x), *learners)
    for found, expected in zip(ours, plain, strict=True):
        torch.testing.assert_close(found.state_dict(), expected.state_dict(), atol=2e-6, rtol=0)


def test_batches_come_from_the_domains_asked_for():
    groups = [np.full((count, 2, 2, 3), 100 * i, np.uint8) for i, count in enumerate((1, 7, 3))]
    wanted = torch.randint(3, (200,))
    drawn = Batches(groups, torch.device("cpu"), torch.float32).draw_from(wanted, torch.Generator())
    torch.testing.assert_close((drawn[:, 0, 0, 0] + 1) * 127.5, 100.0 * wanted, atol=1e-3, rtol=0)


def test_a_quarter_of_the_images_stay_and_a_quarter_are_only_mirrored(pixels):
    image = from_pixels(torch.tensor(pixels[:1]))
    changed = crop_and_flip(image.expand(400, -1, -1, -1), torch.Generator().manual_seed(0))
    gaps = [(changed - side).abs().flatten(1) for side in (image, image.flip(3))]
    for gap in gaps:
        assert (gap.amax(1) < 1e-4).float().mean() == pytest.approx(0.25, abs=0.07)
    assert torch.minimum(*(gap.mean(1) for gap in gaps)).max() < 0.2


@pytest.mark.parametrize("preset", ["default", "best"])
def test_styles_that_share_a_source_equal_separate_translations(tiny, pixels, preset):
    method = tiny("stargan", preset, domains=TWO, precision="float32").build("cpu")
    styles = method.latent_styles(0, 6)
    separate = method.translate(pixels[:2].repeat(3, 0), styles).astype(int)
    np.testing.assert_allclose(method.translate(pixels[:2], styles), separate, atol=1)


def test_resuming_gives_the_weights_of_an_unbroken_run(
    translator, domains_folder, tmp_path, no_plots
):
    def stop(record):
        if record["step"] == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(domains_folder, tmp_path / "run", translator.config, device="cpu", watch=stop)
    runs = resume(tmp_path / "run", device="cpu"), translator
    weights = (safetensors.torch.load_file(run.checkpoint) for run in runs)
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_an_image_that_changed_domain_is_noticed(translator, domains_folder, tmp_path):
    data = shutil.copytree(domains_folder, tmp_path / "data")
    (data / "enamel" / "00000.png").rename(data / "brick" / "99999.png")
    with pytest.raises(InputError, match="not the 32"):
        resume(translator.path, data)


def test_training_learns_to_recolour(red_and_blue, tmp_path, no_plots):
    small = {"width": 8, "widest": 16, "batch": 4, "learning_rate": 3e-3, "diversity": 0}
    last = train(
        red_and_blue, tmp_path, Config.of("stargan", steps=70, precision="float32", **small)
    ).log()[-1]
    assert last["debiased"] < 0.7 * last["source_debiased"]
    assert last["layout"] > 0.7
