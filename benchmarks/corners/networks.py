"""The corners of `qgan_demo`. Training steps and layers have their own benchmarks."""

import os
import subprocess
import sys
from functools import cache, partial
from itertools import pairwise
from tempfile import mkdtemp
from typing import get_args

import numpy as np
import torch
from torch import nn
from torchmetrics.image.fid import _compute_fid

import qgan_demo
import qwd
from qgan_demo.layers import InstanceNorm
from qgan_demo.training.checkpoint import trained_generator, trained_translator
from qgan_demo.training.config import Constraint
from qgan_demo.training.critic import update_critic

from . import Case
from .sets import pot_distance, timm_features, timm_model

_QGAN = [sys.executable, "-c", "from qgan_demo.cli import main; main()"]
_SCRIPT = """
import sys, numpy, torch
from qgan_demo import Run
from qgan_demo.training.checkpoint import trained_generator
generator = trained_generator(Run.open(sys.argv[1])).generator
with torch.no_grad():
    images = generator(torch.randn(int(sys.argv[2]), 128))
numpy.savez(sys.argv[3], images=images.add(1).mul(127.5).byte().movedim(1, 3).numpy())
"""


_TRANSLATING = """
import sys, numpy, torch
from qgan_demo import Run
from qgan_demo.training.checkpoint import trained_translator
method = trained_translator(Run.open(sys.argv[1]))
x = torch.tensor(numpy.load(sys.argv[2]).repeat(4, 0)).movedim(3, 1) / 127.5 - 1
with torch.no_grad():
    styles = method.latent_styles(1, len(x))
    images = torch.cat(list(map(method.generator, x.split(32), styles.split(32))))
numpy.savez(sys.argv[3], images=images.add(1).mul(127.5).clamp(0, 255).byte().movedim(1, 3).numpy())
"""


class PlainCritic(nn.Sequential):
    """The layers of `validate`'s critics, with torch's own real convolutions."""

    def __init__(self, spectral):
        bounded = nn.utils.parametrizations.spectral_norm if spectral else lambda layer: layer
        convolutions = [nn.Conv2d(*sides, 4, 2, 1) for sides in pairwise([3, 16, 32, 64])]
        body = [layer for c in convolutions for layer in (bounded(c), nn.LeakyReLU(0.2, True))]
        super().__init__(*body, nn.Flatten(), bounded(nn.Linear(1024, 1)), nn.Flatten(0))

    def forward(self, *batches):
        return super().forward(torch.cat(batches))


def plain_validation(x, y, steps):
    real, fake = (torch.tensor(side).movedim(3, 1) / 127.5 - 1 for side in (x, y))
    for name in get_args(Constraint):
        critic = PlainCritic(name == "spectral").to(memory_format=torch.channels_last)
        optimizer = (torch.optim.RMSprop if name == "clip" else torch.optim.Adam)(
            critic.parameters()
        )
        config = qgan_demo.Config.of(lipschitz=name, critic_norm=False)
        for _ in range(steps):
            update_critic(critic, optimizer, config, real, fake, None)
    return pot_distance(x.reshape(len(x), -1), y.reshape(len(y), -1))


def plain_fid(x, y):
    sides = [torch.as_tensor(side).double() for side in (x, y)]
    return _compute_fid(*(value for side in sides for value in (side.mean(0), side.T.cov())))


def plain_hin(x, weight, bias):
    parts = x.unflatten(1, (4, -1))
    centred = parts - parts.mean((3, 4), keepdim=True)
    deviation = (centred.square().mean((1, 3, 4), keepdim=True) + 1e-5).sqrt()
    return weight[:, None, None] * centred / deviation + bias.view(4, -1, 1, 1)


def cases(data, scratch):
    flowers = cache(lambda: qwd.load_images(data / "flowers64.zip", size=32).pixels)

    @cache
    def run(method):
        images = qwd.house_numbers(32)
        sets = {"a": images[:16], "b": images[16:]} if method == "stargan" else images
        return qgan_demo.train(sets, scratch / method, qgan_demo.Config.of(method, steps=1))

    def sampling(scale):
        opened, count = run("wqgan"), 2000 * scale

        @torch.no_grad()
        def plain():
            generator = trained_generator(opened).generator
            return [generator(noise) for noise in torch.randn(count, 128).split(128)]

        return lambda: qgan_demo.sample(opened.path, count), plain

    def translating(scale):
        opened = run("stargan")
        images = flowers()[: 50 * scale]

        @torch.no_grad()
        def plain():
            method = trained_translator(opened)
            x = torch.tensor(images.repeat(4, 0)).movedim(3, 1) / 127.5 - 1
            styles = method.latent_styles(1, len(x))
            return list(map(method.generator, x.split(32), styles.split(32)))

        return lambda: qgan_demo.translate(opened.path, images, "b", styles=4), plain

    def shell(scale):
        folder, count, out = run("wqgan").path, str(2000 * scale), scratch / "samples.npz"
        ours = [*_QGAN, "sample", folder, "--count", count, "--out", out]
        script = [sys.executable, "-c", _SCRIPT, folder, count, out]
        return [partial(subprocess.check_output, command) for command in (ours, script)]

    def frechet(scale):
        x, y = np.random.default_rng(0).normal(size=(2, 500 * scale, 2048))
        return partial(qgan_demo.frechet_distance, x, y), partial(plain_fid, x, y)

    def translating_shell(scale):
        folder, sources, out = run("stargan").path, scratch / "sources.npy", scratch / "out.npz"
        np.save(sources, flowers()[: 50 * scale])
        ours = [*_QGAN, "translate", folder, sources, "--to", "b", "--styles", "4", "--out", out]
        script = [sys.executable, "-c", _TRANSLATING, folder, sources, out]
        return [partial(subprocess.check_output, command) for command in (ours, script)]

    def validating(scale):
        x, y, steps = flowers()[:64], flowers()[-64:], 20 * scale
        return partial(qgan_demo.validate, x, y, steps=steps), partial(
            plain_validation, x, y, steps
        )

    def uncached(job):
        """Otherwise the features of real images would be read from disk."""
        return lambda: os.environ.update(XDG_CACHE_HOME=mkdtemp(dir=scratch)) or job()

    def evaluating(scale):
        sets = flowers()[: 16 * scale], flowers()[-16 * scale :]

        def plain():
            model = timm_model.__wrapped__()  # which both load each time
            parts = (
                [timm_features(*model, part) for part in np.split(s, len(s) // 8)] for s in sets
            )
            return plain_fid(*map(torch.cat, parts))

        return uncached(partial(qgan_demo.evaluate, *sets)), plain

    def experimenting(scale):
        images, steps = flowers()[:256], 5 * scale
        scoring = {"count": 16 * scale, "real_count": 16 * scale, "features": "resnet18.a1_in1k"}
        plan = {"methods": ("wqgan", "wgan"), "seeds": 1, "steps": steps, **scoring}

        def by_parts():
            for method in plan["methods"]:
                config = qgan_demo.Config.of(method, steps=steps)
                trained = qgan_demo.train(images, mkdtemp(dir=scratch), config)
                qgan_demo.evaluate(trained.path, images, **scoring)

        whole = uncached(lambda: qgan_demo.experiment(images, mkdtemp(dir=scratch), **plan))
        return whole, uncached(by_parts)

    def normalising(scale):
        x = torch.randn(8 * scale, 64, 32, 32).to(torch.bfloat16, memory_format=torch.channels_last)
        norm, outer = InstanceNorm(64), torch.randn_like(x.requires_grad_())
        inputs = [x, *norm.parameters()]
        return (
            lambda: torch.autograd.grad(norm(x), inputs, outer),
            lambda: torch.autograd.grad(plain_hin(*inputs).flatten(1, 2), inputs, outer),
        )

    yield Case("`sample`, 2,000 images", "the network in float32", sampling)
    yield Case("`translate`, 50 flowers in 4 styles", "the network in float32", translating)
    yield Case("`qgan sample`, 2,000 images", "a float32 script", shell)
    yield Case("`qgan translate`, the same flowers", "a float32 script", translating_shell)
    yield Case("`validate`, 20 steps", "torch's real layers in float32, POT", validating)
    yield Case("`evaluate`, 16 a side", "timm, torchmetrics", evaluating)
    yield Case("`experiment`, 2 runs of 5 steps", "`train` and `evaluate` for each", experimenting)
    yield Case("`frechet_distance`, 500 x 2,048", "torchmetrics", frechet, growth=100)
    yield Case("HIN and its gradient, 8 x 64 x 32 x 32", "the formula in torch", normalising)
