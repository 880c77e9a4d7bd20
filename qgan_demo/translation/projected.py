"""The preset `best`: a U-Net, trained against a discriminator that sees pretrained features.

The idea is that of Sauer et al., *Projected GANs Converge Faster*. A discriminator that starts from
pixels learns only colours from a few hundred images, and then memorises them.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from qwd.runtime import hub

from ..pictures import Pixels
from ..training.batches import Batches
from ..training.optimizers import descend, frozen
from .augment import crop_and_flip, jitter
from .stargan import StarGAN
from .unet import FeatureDiscriminator, PooledEncoder, ShallowMapping, UNetTranslator

_FEATURES = "resnet18.a1_in1k"  # never a network that judges the result
_LEAST_SIDE = 64  # it sees too little in smaller images
_STAYING = 1 / 8  # keep their domain. They teach little, but without them G spoils such images
_WEIGHTS = {"adversarial": 1, "style": 1, "structure": 10, "palette": 2}


class ProjectedStarGAN(StarGAN):
    parts = UNetTranslator, ShallowMapping, PooledEncoder, FeatureDiscriminator
    mapping_rate = 0.1

    def prepare(self, *domains: Pixels) -> None:
        super().prepare(*domains)
        network, _ = hub.load_model(_FEATURES, features_only=True, out_indices=(1, 2, 3))
        network.to(self.device, self.dtype, memory_format=torch.channels_last)
        self._resnet = network.forward  # not a submodule, which each checkpoint would store

    def update(self, data: Batches, rng: torch.Generator) -> dict[str, Tensor]:
        """One batch of translations, and one pass through the ResNet, serve both D and G."""
        count, (source, foreign, target) = self.config.batch, self.draw_domains(rng)
        guided = -(-count // 4)  # this many styles come from references, and the rest from noise
        images = data.draw_from(torch.cat([source, target[:guided]]), rng)
        images = crop_and_flip(images, rng) if self.config.augment else images
        x, references = images[:count], images[count:]
        style = self.mapping(self._noise(count - guided, rng), target[guided:])
        style = torch.cat([self.encoder(references, target[:guided]), style])
        fake = self.generator(x, style)
        real_maps, fake_maps = self._features(x, fake, rng)

        # A real image of another domain counts as a fake, which teaches what sets them apart.
        real = self.discriminator(real_maps)
        made = self.discriminator([maps.detach() for maps in fake_maps])
        loss = _doubt(real, source, -1) + _doubt(real, foreign, 1) / 2 + _doubt(made, target, 1)
        descend(loss, self.optimizers["discriminator"])

        with frozen(self.discriminator):
            adversarial = _doubt(self.discriminator(fake_maps), target, -1)
        terms = {
            "adversarial": adversarial,
            "style": F.l1_loss(self.encoder(fake, target).float(), style.detach()),
            "structure": F.l1_loss(_likeness(fake_maps[0]), _likeness(real_maps[0])),
            "palette": F.l1_loss(_palette(fake[:guided]), _palette(references)),
        }
        total = torch.stack([_WEIGHTS[name] * term for name, term in terms.items()]).sum()
        descend(total, *self._translating_optimizers())
        terms["discriminator"] = loss
        return {f"{name}_loss": term.detach() for name, term in terms.items()}

    def draw_domains(self, rng: torch.Generator) -> tuple[Tensor, Tensor, Tensor]:
        """For each source: its domain, another one, and the one to translate it into."""
        count, domains = (self.config.batch,), self.design.domains
        source = torch.randint(domains, count, generator=rng, device=self.device)
        shift = torch.randint(1, domains, count, generator=rng, device=self.device)
        foreign = (source + shift) % domains
        stays = torch.rand(count, generator=rng, device=self.device) < _STAYING
        return source, foreign, torch.where(stays, source, foreign)

    def _features(self, x: Tensor, fake: Tensor, rng: torch.Generator) -> list[list[Tensor]]:
        """The ResNet's maps of both, moved alike, so that no fixed pattern can fool it."""
        side = max(_LEAST_SIDE, self.config.size)
        moved = jitter(torch.cat([x, fake], 1), side, rng) * 2.2 + 0.2  # about ImageNet's scale
        sources, fakes = (
            one.contiguous(memory_format=torch.channels_last) for one in moved.chunk(2, 1)
        )
        return [list(map(_unit_rms, self._resnet(one))) for one in (sources.detach(), fakes)]


def _unit_rms(maps: Tensor) -> Tensor:
    return maps * (maps.square().mean(1, keepdim=True) + 1e-4).rsqrt()


def _doubt(levels: list[Tensor], domains: Tensor, sign: int) -> Tensor:
    """The cross-entropy of calling each place real (sign −1) or fake (+1) in its domain."""
    own = (logits.take_along_dim(domains.view(-1, 1, 1, 1), 1) for logits in levels)
    return torch.stack([F.softplus(sign * logits).mean() for logits in own]).mean()


def _likeness(maps: Tensor) -> Tensor:
    """How alike each two of 16 × 16 places are. It tells where things are, but not what."""
    places = F.adaptive_avg_pool2d(maps, 16).flatten(2).float()
    places = F.normalize(places - places.mean(2, keepdim=True))
    return places.mT @ places


def _palette(images: Tensor) -> Tensor:
    """The mean of each channel, and its deviation."""
    variance, mean = torch.var_mean(images.float(), (2, 3))
    return torch.cat([mean, (variance + 1e-4).sqrt()], 1)
