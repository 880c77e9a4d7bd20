"""QGAN and GAN: WQGAN's networks under another loss."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from ..generative import Adversarial, AdversarialConfig
from ..training.batches import Batches
from ..training.optimizers import descend, frozen


class GAN(Adversarial):
    """The non-saturating cross-entropy, on real or on quaternion layers."""

    def update(self, data: Batches, rng: torch.Generator) -> dict[str, Tensor]:
        """As in DCGAN, the critic's last batch serves the generator's step too."""
        for _ in range(self.config.critic_steps):
            fake = self.generator(self.noise(self.config.batch, rng))
            real = data.draw(self.config.batch, rng)
            real_logits, fake_logits = self.critic(real, fake.detach()).chunk(2)
            loss = F.softplus(-real_logits).mean() + F.softplus(fake_logits).mean()
            critic_loss = descend(loss, self.optimizers["critic"])
        with frozen(self.critic):
            loss = F.softplus(-self.critic(fake)).mean() + self.guide(fake, real)
        generator_loss = descend(loss, self.optimizers["generator"])
        return {"critic_loss": critic_loss, "generator_loss": generator_loss}


@dataclass(frozen=True, kw_only=True)
class GANConfig(AdversarialConfig):
    def build(self, device: str = "auto") -> GAN:
        return GAN(self, device)
