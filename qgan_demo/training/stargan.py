"""StarGANv2: translating images between domains, in styles drawn from noise or from references."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

import qwd

from ..layers import QUATERNION, REAL, parameterised
from ..metrics import layout_kept
from ..models.stargan import Design, Discriminator, Mapping, StyleEncoder, Translator
from ..pictures import grid
from .augment import crop_and_flip
from .config import Config
from .data import Batches, from_pixels
from .method import Method
from .optimizers import descend, frozen
from .sets import Pixels, others

_MAPPING_RATE = 0.01
_CACHED_PIXELS = 32**3
_CHECKED, _MOST_CHECKED_DOMAINS = 128, 8
_SHOWN_SOURCES, _SHOWN_STYLES = 12, 2


def design_of(config: Config) -> Design:
    fixed = {"real": REAL, "quaternion": QUATERNION}
    return Design(
        len(config.domains),
        config.size,
        config.width,
        config.widest,
        config.depth,
        config.latent,
        algebra=fixed.get(config.algebra) or parameterised(int(config.algebra[2:]), config.init),
        joint=config.hin,
        rng=torch.Generator().manual_seed(config.seed),
    )


class StarGAN(Method):
    generator: Translator
    mapping: Mapping
    encoder: StyleEncoder
    discriminator: Discriminator

    def __init__(self, config: Config, device: torch.device, dtype: torch.dtype) -> None:
        super().__init__(config, device, dtype)
        self.design, rate = design_of(config), config.learning_rate
        self.add_network("generator", Translator(self.design), rate, averaged=True)
        self.add_network("mapping", Mapping(self.design), rate * _MAPPING_RATE, averaged=True)
        self.add_network("encoder", StyleEncoder(self.design), rate, averaged=True)
        self.add_network(
            "discriminator", Discriminator(self.design), rate * config.critic_rate, averaged=False
        )
        self._diversity = torch.zeros((), device=device)
        if device.type == "cpu":  # so that a layer's values stay in the cache
            self.render_batch = max(4, _CACHED_PIXELS // config.size**2)

    def schedule(self, step: int) -> None:
        super().schedule(step)
        self._diversity.fill_(self.config.diversity * (1 - (step - 1) / self.config.steps))

    def update(self, batches: Batches, rng: torch.Generator) -> dict[str, Tensor]:
        """Four updates: D and then G, each with latent styles and then with reference styles."""
        count, domains = self.config.batch, self.design.domains
        source, target = torch.randint(domains, (2, count), generator=rng, device=self.device)
        images = batches.draw_from(torch.cat([source, target, target]), rng)
        images = crop_and_flip(images, rng) if self.config.augment else images
        x, references, targets = images[:count], images[count:], target.repeat(2)

        # G stands still while D learns, so its pass for D also serves its own first update.
        style, other = self.mapping(self._noise(2 * count, rng), targets).chunk(2)
        content = self.generator.encode(x)
        fake = self.generator.decode(content, style)
        with torch.no_grad():
            guided = self.generator.decode(content, self.encoder(references[:count], target))
        losses = [self._update_discriminator(x, source, y, target) for y in (fake.detach(), guided)]

        losses.append(self._generator_losses(x, source, content, fake, target, style, other))
        self._descend(losses[-1], "generator", "mapping", "encoder")

        with frozen(self.encoder):
            style, other = self.encoder(references, targets).chunk(2)
            content = self.generator.encode(x)
            fake = self.generator.decode(content, style)
            losses.append(self._generator_losses(x, source, content, fake, target, style, other))
        self._descend(losses[-1], "generator")
        return {
            f"{name}_loss": (latent[name] + reference[name]).detach() / 2
            for latent, reference in (losses[:2], losses[2:])
            for name in latent
        }

    def _update_discriminator(
        self, x: Tensor, source: Tensor, fake: Tensor, target: Tensor
    ) -> dict[str, Tensor]:
        """softplus(−D(x, y)) + softplus(D(x′, y′)) + λ·½‖∇D(x, y)‖²."""
        x = x.detach().requires_grad_()
        real = self.discriminator(x, source)
        (slope,) = torch.autograd.grad(real.sum(), x, create_graph=True)
        r1 = slope.float().square().sum() / (2 * len(x))
        loss = F.softplus(-real).mean() + F.softplus(self.discriminator(fake, target)).mean()
        descend(self.optimizers["discriminator"], loss + self.config.r1 * r1)
        return {"discriminator": loss, "r1": r1}

    def _generator_losses(
        self,
        x: Tensor,
        source: Tensor,
        content: Tensor,
        fake: Tensor,
        target: Tensor,
        style: Tensor,
        other: Tensor,
    ) -> dict[str, Tensor]:
        """The terms for `fake`, which is x in `style`. `other` is a second style of the target."""
        with torch.no_grad():
            second = self.generator.decode(content, other)
        with frozen(self.discriminator):
            logits = self.discriminator(fake, target)
        return {
            "adversarial": F.softplus(-logits).mean(),
            "style": _mean_gap(self.encoder(fake, target), style),
            "diversity": _mean_gap(fake, second),
            "cycle": _mean_gap(self.generator(fake, self.encoder(x, source)), x),
        }

    def _descend(self, terms: dict[str, Tensor], *networks: str) -> None:
        loss = terms["adversarial"] + terms["style"] + self.config.cycle * terms["cycle"]
        (loss - self._diversity * terms["diversity"]).backward()
        for name in networks:
            self.optimizers[name].step()
            self.optimizers[name].zero_grad()

    def _noise(self, count: int, rng: torch.Generator) -> Tensor:
        return torch.randn(count, self.design.latent, generator=rng, device=self.device)

    @torch.no_grad()
    def latent_styles(self, domain: int, count: int, seed: int = 0) -> Tensor:
        noise = self._noise(count, torch.Generator(self.device).manual_seed(seed))
        return self.sampled("mapping")(noise, torch.full((count,), domain, device=self.device))

    @torch.no_grad()
    def reference_styles(self, domain: int, references: Pixels) -> Tensor:
        encoder, label = self.sampled("encoder"), torch.tensor([domain], device=self.device)
        parts = torch.tensor(references).split(self.render_batch)
        return torch.cat([encoder(self._images(part), label.expand(len(part))) for part in parts])

    def translate(self, sources: Pixels, styles: Tensor) -> Pixels:
        """Each source in as many consecutive `styles` as its share of them."""
        each = len(styles) // len(sources)

        def paint(part: range) -> Tensor:
            chosen, copies = np.unique(np.array(part) // each, return_inverse=True)
            generator = cast(Translator, self.sampled("generator"))
            content = generator.encode(self._images(torch.from_numpy(sources[chosen])))
            if each > 1:
                content = content.movedim(1, 3)[torch.from_numpy(copies)].movedim(3, 1)
            return generator.decode(content, styles[part.start : part.stop])

        return self.render("Translating", len(styles), paint)

    def _images(self, pixels: Tensor) -> Tensor:
        return from_pixels(pixels.to(self.device), self.dtype)

    def check(
        self, training: Sequence[Pixels], held_out: Sequence[Pixels]
    ) -> tuple[dict[str, float], Pixels]:
        """The picture has sources in its first row, then rows of styles for each domain."""
        shown = others(held_out, None)[:_SHOWN_SOURCES]
        rows, scores = [shown], []
        for domain, real in enumerate(training[:_MOST_CHECKED_DOMAINS]):
            sources, real = others(held_out, domain)[:_CHECKED], real[: 4 * _CHECKED]
            translated = self.translate(sources, self.latent_styles(domain, len(sources)))
            distances = [qwd.debiased_distance(real, side) for side in (translated, sources)]
            scores.append([*distances, layout_kept(sources, translated)])
            for style in self.latent_styles(domain, _SHOWN_STYLES):
                rows.append(self.translate(shown, style.expand(len(shown), -1)))
        means = np.mean(scores, 0).tolist()
        return (
            dict(zip(("debiased", "source_debiased", "layout"), means, strict=True)),
            grid(np.concatenate(rows), len(shown)),
        )


def _mean_gap(a: Tensor, b: Tensor) -> Tensor:
    return F.l1_loss(a.float(), b.float())
