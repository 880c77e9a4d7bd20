"""WQGAN: Algorithm 1 of Jia et al., with the paper's line numbers.

The critic f estimates the dual (23) of the QWD, max mean f(x) − mean f(G(z)) over 1-Lipschitz f,
and the generator G descends that estimate. Two misprints are mended: line 8 assigns the clipped
weights, and line 11 differentiates by the generator's weights.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal

import torch
from torch import Tensor, nn
from torch.nn import functional as F

import qwd

from .generative import Adversarial, AdversarialConfig
from .training.batches import Batches
from .training.config import Settings, setting
from .training.optimizers import descend, frozen

Constraint = Literal["clip", "penalty", "spectral", "pairwise"]


class WQGAN(Adversarial):
    config: "WQGANConfig"

    def update(self, data: Batches, rng: torch.Generator) -> dict[str, Tensor]:
        """One pass of the outer loop. The optimisers are RMSProp unless the settings differ."""
        generator, critic, config = self.generator, self.critic, self.config
        m = config.batch

        for _ in range(config.critic_steps):  # line 3
            real = data.draw(m, rng)  # line 4
            with torch.no_grad():
                fake = generator(self.noise(m, rng))  # line 5
            critic_loss = update_critic(critic, self.optimizers["critic"], real, fake, config, rng)

        fake = generator(self.noise(m, rng))  # line 10
        with frozen(critic):
            loss = -critic(fake).mean()  # line 11
        loss = loss + self.guide(fake, real)  # not in the paper, and 0 by default
        generator_loss = descend(loss, self.optimizers["generator"])  # line 12
        return {"critic_loss": critic_loss, "generator_loss": generator_loss}


def update_critic(
    critic: nn.Module,
    optimizer: torch.optim.Optimizer,
    real: Tensor,
    fake: Tensor,
    config: "WQGANConfig",
    rng: torch.Generator,
) -> Tensor:
    """Widen the critic's gap under its Lipschitz constraint. The paper's is "clip".

    The constraint "spectral" needs nothing here: the critic's layers keep it themselves.
    """
    real_scores, fake_scores = critic(real, fake).split([len(real), len(fake)])
    loss = fake_scores.mean() - real_scores.mean()  # line 6
    if config.lipschitz == "penalty":
        loss = loss + 10 * gradient_penalty(critic, real, fake, rng)
    if config.lipschitz == "pairwise":
        loss = loss + pairwise_hinge(real_scores, fake_scores, cross_costs(real, fake))
    loss = descend(loss, optimizer)  # line 7
    if config.lipschitz == "clip":
        for weight in critic.parameters():
            weight.data.clamp_(-config.clip, config.clip)  # line 8
    return loss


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


@dataclass(frozen=True, kw_only=True)
class WQGANConfig(AdversarialConfig):
    """The paper fixes the batch, the rate, RMSProp and clipping. The rest follows WGAN."""

    optimizer: Literal["rmsprop", "adam", "muon"] = "rmsprop"
    critic_steps: int = setting(5, 1, 100)
    lipschitz: Constraint = "clip"
    clip: float = setting(0.01, 1e-12)

    presets: ClassVar[dict[str, Settings]] = {
        **AdversarialConfig.presets,
        "best": {
            "steps": 4500,
            "check_every": 500,
            "lipschitz": "pairwise",
            "critic_steps": 1,
            "critic_norm": False,
            "batch": 16,
            "latent": 32,
            "smooth": True,
            "optimizer": "muon",
            "learning_rate": 4e-3,
            "momentum": 0.0,
            "decay": 0.5,
            "average": 0.999,
            "guide": 0.5,
        },
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.critic_norm and self.lipschitz == "penalty":
            raise qwd.InputError(
                "A gradient penalty needs scores that do not depend on the batch. "
                "Turn critic_norm off, or choose another constraint."
            )

    @classmethod
    def preset(cls, name: str, given: Settings) -> Settings:
        lipschitz = given.get("lipschitz", "clip")
        usual: Settings = {} if lipschitz == "clip" else {"optimizer": "adam"}
        if lipschitz in ("penalty", "spectral"):  # batch norm would undo what these constrain
            usual["critic_norm"] = False
        return usual | super().preset(name, given)

    def without_effect(self) -> dict[str, str]:
        idle = {} if self.lipschitz == "clip" else {"clip": f"the constraint {self.lipschitz}"}
        return super().without_effect() | idle

    @property
    def spectral(self) -> bool:
        return self.lipschitz == "spectral"

    def build(self, device: str = "auto") -> WQGAN:
        return WQGAN(self, device)
