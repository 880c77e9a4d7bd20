"""`qwd.loss`, forward and backward, beside POT's torch path, on float32 CIFAR-10 batches."""

from functools import partial

import numpy as np
import ot
import torch

import qwd
from benchmarks.harness import duration, header, measure, parser, row


def pot_loss(x: torch.Tensor, y: torch.Tensor, costs) -> torch.Tensor:
    weights = torch.full((len(x),), 1 / len(x))
    return ot.emd2(weights, weights, costs(x.flatten(1), y.flatten(1)), numItermax=10**9)


def step(loss, x: torch.Tensor, y: torch.Tensor) -> float:
    x.grad = None
    value = loss(x, y)
    value.backward()
    return value.item()


def main() -> None:
    pixels = qwd.load_images(parser(__doc__).parse_args().data / "cifar10_test.zip").pixels
    chosen = pixels[np.random.default_rng(0).permutation(len(pixels))[:2048]]
    images = (torch.from_numpy(chosen).permute(0, 3, 1, 2) / 255).contiguous()
    losses = [
        qwd.loss,
        partial(pot_loss, costs=partial(ot.dist, metric="euclidean")),
        partial(pot_loss, costs=torch.cdist),
    ]
    header("Batch", "qwd.loss", "POT, ot.dist", "POT, torch.cdist", "Speed-up over the faster")
    for size in (64, 256, 1024):
        x, y = images[:size].clone().requires_grad_(), images[size : 2 * size]
        steps = [partial(step, loss, x, y) for loss in losses]
        values = [warm_up() for warm_up in steps]
        np.testing.assert_allclose(values, values[0], rtol=1e-4)
        times = [measure(job, seconds=0.8)[0] for job in steps]
        row(f"{size:,}", *map(duration, times), f"{min(times[1:]) / times[0]:.1f}x")


if __name__ == "__main__":
    main()
