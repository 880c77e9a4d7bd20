"""WQGAN and the three GANs that it is compared with."""

import torch
from torch import Tensor
from torch.nn import functional as F

import qwd

from ..models import Critic, Generator
from .augment import augment
from .config import Config
from .critic import algebra_of, new_critic, update_critic
from .data import Batches
from .generative import Generative
from .optimizers import descend, frozen


class Adversarial(Generative):
    generator: Generator
    critic: Critic

    def __init__(self, config: Config, device: torch.device, dtype: torch.dtype) -> None:
        super().__init__(config, device, dtype)
        rng = torch.Generator().manual_seed(config.seed)
        size, rate = config.size, config.learning_rate
        generator = Generator(
            size,
            config.width,
            config.latent,
            algebra=algebra_of(config),
            smooth=config.smooth,
            rng=rng,
        )
        critic = new_critic(config, (size, size), rng)
        self.add_network("generator", generator, rate, averaged=True)
        self.add_network("critic", critic, rate * config.critic_rate, averaged=False)

    def update(self, batches: Batches, rng: torch.Generator) -> dict[str, Tensor]:
        """One pass of Algorithm 1's outer loop."""
        config = self.config
        # The generator stands still while the critic learns, so one pass makes all its batches.
        # After a single critic step, that same pass serves the generator's own step.
        reuse = config.critic_steps == 1
        with torch.set_grad_enabled(reuse):
            fake = self.generator(self._noise(config.batch * config.critic_steps, rng))
        for part in fake.detach().split(config.batch):
            real = batches.draw(config.batch, rng)
            pair = self._shown(real, rng), self._shown(part, rng)
            critic_loss = update_critic(self.critic, self.optimizers["critic"], config, *pair, rng)

        if not reuse:
            fake = self.generator(self._noise(config.batch, rng))
        with frozen(self.critic):
            scores = self.critic(self._shown(fake, rng))
        loss = -scores.mean() if config.wasserstein else F.softplus(-scores).mean()
        if config.guide:
            loss = loss + config.guide * _debiased_distance(fake.float(), real.float())
        return {
            "critic_loss": critic_loss,
            "generator_loss": descend(self.optimizers["generator"], loss),
        }

    def generate(self, count: int, rng: torch.Generator) -> Tensor:
        return self.sampled("generator")(self._noise(count, rng))

    def _noise(self, count: int, rng: torch.Generator) -> Tensor:
        noise = torch.randn(count, self.config.latent, generator=rng, device=self.device)
        return noise.to(self.dtype)

    def _shown(self, images: Tensor, rng: torch.Generator) -> Tensor:
        return augment(images, rng) if self.config.augment else images


def _debiased_distance(fake: Tensor, real: Tensor) -> Tensor:
    """The exact QWD alone would reward blur, so the distance within `fake` is taken off."""
    halves = fake.chunk(2)
    across = sum(map(qwd.loss, halves, real.chunk(2)))
    return (across - qwd.loss(*halves)) / 2
