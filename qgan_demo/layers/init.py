"""Initial weights."""

import math

import torch
from torch import Tensor
from torch.nn.init import xavier_uniform_

from .algebra import QUATERNION, Algebra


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


def rand_integer(
    n: int, rng: torch.Generator | None = None, parts: tuple[int, int] | None = None
) -> Tensor:
    """(n, n, n) structure constants, or (n, *parts), uniform on {−1, 0, 1}.

    A draw that would leave a factor, an output component or an input component unused is redrawn.

    >>> rand_integer(3).shape
    torch.Size([3, 3, 3])
    """
    while True:
        table = torch.randint(-1, 2, (n, *(parts or (n, n))), generator=rng).float()
        if all(table.abs().sum(others).all() for others in ((1, 2), (0, 2), (0, 1))):
            return table


def initial_weights(
    algebra: Algebra,
    parts: tuple[int, int],
    block: tuple[int, ...],
    variance: float,
    rng: torch.Generator | None,
) -> tuple[Tensor, Tensor]:
    """A as (n, *parts) and F as (n, *block), such that Σᵢ Aᵢ ⊗ Fᵢ has `variance`.

    Xavier's rule on each of them, the baseline that RandInteger replaces, falls far short of it.
    """
    n, (outputs, inputs) = algebra.n, parts
    if not algebra.learned:
        table = algebra.table()[:, -outputs:, -inputs:].contiguous()
    elif algebra.init == "randinteger":
        table = rand_integer(n, rng, parts)
        variance *= outputs * inputs / table.square().sum().item()
    else:
        table, factors = torch.empty(n, *parts), torch.empty(n, *block)
        return xavier_uniform_(table, generator=rng), xavier_uniform_(factors, generator=rng)
    if algebra == QUATERNION:
        return table, polar(block, variance, rng)
    return table, torch.randn(n, *block, generator=rng) * math.sqrt(variance)
