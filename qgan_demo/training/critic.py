"""How a critic learns: its loss under each Lipschitz constraint, and one update."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..layers import QUATERNION, REAL, Algebra
from ..models import Critic
from .config import Config
from .optimizers import descend

_PENALTY_WEIGHT = 10.0


def algebra_of(config: Config) -> Algebra:
    return QUATERNION if config.quaternion else REAL


def new_critic(config: Config, shape: tuple[int, int], rng: torch.Generator) -> Critic:
    return Critic(
        shape,
        config.width,
        algebra=algebra_of(config),
        batch_norm=config.critic_norm,
        spectral=config.wasserstein and config.lipschitz == "spectral",
        smooth=config.smooth,
        rng=rng,
    )


def gradient_penalty(
    critic: Callable[[Tensor], Tensor], real: Tensor, fake: Tensor, rng: torch.Generator | None
) -> Tensor:
    """The mean of (‖∇f‖ − 1)² at random points between paired images.

    >>> x = torch.randn(5, 3, 2, 2)
    >>> gradient_penalty(lambda x: x.sum((1, 2, 3)) / 12**0.5, x, -x, None).item() < 1e-12
    True
    """
    count = min(len(real), len(fake))
    share = torch.rand(count, 1, 1, 1, generator=rng, device=real.device).to(real.dtype)
    between = torch.lerp(real[:count], fake[:count], share).requires_grad_()
    (slope,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
    return (torch.linalg.vector_norm(slope.float(), dim=(1, 2, 3)) - 1).square().mean()


def pairwise_hinge(real_scores: Tensor, fake_scores: Tensor, costs: Tensor) -> Tensor:
    """The worst breach of f(x) − f(y) ≤ ‖x − y‖, constraint (22), by each image, on average.

    Lowering each real score by its worst breach satisfies (22), so the penalty is exact:
    the penalised maximum of the gap is the QWD of the two batches.
    """
    breaches = F.relu(real_scores[:, None] - fake_scores - costs)
    return breaches.amax(1).mean() + breaches.amax(0).mean()


def cross_costs(real: Tensor, fake: Tensor) -> Tensor:
    x, y = (images.movedim(1, 3).flatten(1).float() for images in (real, fake))
    return torch.cdist(x, y)


def update_critic(
    critic: nn.Module,
    optimizer: torch.optim.Optimizer,
    config: Config,
    real: Tensor,
    fake: Tensor,
    rng: torch.Generator,
) -> Tensor:
    """Lines 4 to 8 of Algorithm 1, or their counterpart for another constraint or loss."""
    real_scores, fake_scores = critic(real, fake).split([len(real), len(fake)])
    if not config.wasserstein:
        return descend(optimizer, F.softplus(-real_scores).mean() + F.softplus(fake_scores).mean())

    loss = fake_scores.mean() - real_scores.mean()
    if config.lipschitz == "penalty":
        loss = loss + _PENALTY_WEIGHT * gradient_penalty(critic, real, fake, rng)
    elif config.lipschitz == "pairwise":
        loss = loss + pairwise_hinge(real_scores, fake_scores, cross_costs(real, fake))
    loss = descend(optimizer, loss)
    if config.lipschitz == "clip":
        with torch.no_grad():
            for weight in critic.parameters():
                weight.clamp_(-config.clip, config.clip)
    return loss
