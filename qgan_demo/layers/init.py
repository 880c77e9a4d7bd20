"""Initial weights. Every algebra gives the assembled real weight the same variance."""

import math

import torch
from torch import Tensor


def polar(shape: tuple[int, ...], variance: float, rng: torch.Generator | None = None) -> Tensor:
    """Quaternions ρ(cos θ + u sin θ) as (4, *shape), whose components have `variance` on average.

    ρ is σ·χ₄, θ is uniform on (−π, π), and u is a uniform unit imaginary.

    >>> round(polar((100_000,), 0.25, torch.Generator().manual_seed(0)).var().item(), 2)
    0.25
    """
    modulus = torch.randn(4, *shape, generator=rng).square().sum(0).mul(variance).sqrt()
    angle = (2 * torch.rand(shape, generator=rng) - 1) * math.pi
    axis = torch.randn(3, *shape, generator=rng)
    axis = axis * axis.square().sum(0).rsqrt()
    return modulus * torch.cat([angle.cos()[None], axis * angle.sin()])


def rand_integer(n: int, rng: torch.Generator | None = None) -> Tensor:
    """(n, n, n) structure constants, uniform on {−1, 0, 1}.

    A draw that would leave a factor, an output component or an input component unused is redrawn.

    >>> rand_integer(3).shape
    torch.Size([3, 3, 3])
    """
    while True:
        table = torch.randint(-1, 2, (n, n, n), generator=rng).float()
        if all(table.abs().sum(others).all() for others in ((1, 2), (0, 2), (0, 1))):
            return table
