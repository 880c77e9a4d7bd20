"""The corners of `qgan_demo`. Training steps and layers have their own benchmarks."""

import subprocess
import sys
from functools import cache

import numpy as np
import torch
from torchmetrics.image.fid import _compute_fid

import qgan_demo
import qwd
from qgan_demo.layers import InstanceNorm
from qgan_demo.training.checkpoint import trained_generator, trained_translator

from . import Case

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


def plain_hin(x, weight, bias):
    parts = x.unflatten(1, (4, -1))
    centred = parts - parts.mean((3, 4), keepdim=True)
    deviation = (centred.square().mean((1, 3, 4), keepdim=True) + 1e-5).sqrt()
    return weight[:, None, None] * centred / deviation + bias.view(4, -1, 1, 1)


def cases(data, scratch):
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
        images = qwd.load_images(data / "flowers64.zip", size=32).pixels[: 50 * scale]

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
        return [lambda c=c: subprocess.check_output(c) for c in (ours, script)]

    def frechet(scale):
        x, y = np.random.default_rng(0).normal(size=(2, 500 * scale, 2048))

        def theirs():
            sides = [torch.from_numpy(side) for side in (x, y)]
            return _compute_fid(*(value for s in sides for value in (s.mean(0), s.T.cov())))

        return lambda: qgan_demo.frechet_distance(x, y), theirs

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
    yield Case("`frechet_distance`, 500 x 2,048", "torchmetrics", frechet, growth=100)
    yield Case("HIN and its gradient, 8 x 64 x 32 x 32", "the formula in torch", normalising)
