"""StarGANv2: translating images between domains, in styles drawn from noise or from references."""

from collections.abc import Sequence
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

import qwd
from qwd.runtime.devices import full_float32

from ..pictures import Pixels, grid
from ..training.batches import Batches, from_pixels
from ..training.method import Method, Record
from ..training.optimizers import descend, frozen, new_optimizer
from .augment import crop_and_flip
from .domains import others
from .layout import layout_kept
from .networks import Discriminator, Mapping, StyleEncoder, Translator

if TYPE_CHECKING:
    from .config import StarGANConfig

_CACHED_PIXELS = 32**3
_CHECKED, _MOST_CHECKED_DOMAINS = 128, 8
_SHOWN_SOURCES, _SHOWN_STYLES = 12, 2


class StarGAN(Method):
    config: "StarGANConfig"
    generator: Any
    mapping: nn.Module
    encoder: nn.Module
    discriminator: nn.Module
    parts: tuple[Any, ...] = Translator, Mapping, StyleEncoder, Discriminator
    mapping_rate = 0.01

    def __init__(self, config: "StarGANConfig", device: str) -> None:
        super().__init__(config, device)
        self.design = config.design()
        generator, mapping, encoder, discriminator = (part(self.design) for part in self.parts)
        self.add_network("generator", generator)
        self.add_network("mapping", mapping, rate=self.mapping_rate)
        self.add_network("encoder", encoder)
        self.add_network("discriminator", discriminator, averaged=False)
        self._diversity = config.diversity
        self._before: dict[str, Record] = {}  # the scores of each domain's sources
        if self.device.type == "cpu":  # so that a layer's values stay in the cache
            self.render_batch = max(4, _CACHED_PIXELS // config.size**2)

    def new_optimizer(self, network: nn.Module) -> torch.optim.Optimizer:
        return new_optimizer(network, self.config, memory=0.99, weight_decay=1e-4)

    def schedule(self, step: int) -> None:
        super().schedule(step)
        self._diversity = self.config.diversity * (1 - (step - 1) / self.config.steps)

    def update(self, data: Batches, rng: torch.Generator) -> dict[str, Tensor]:
        """Four updates: D and then G, each with latent styles and then with reference styles."""
        count, domains = self.config.batch, self.design.domains
        source, target = torch.randint(domains, (2, count), generator=rng, device=self.device)
        images = data.draw_from(torch.cat([source, target, target]), rng)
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
        descend(self._weighed(losses[-1]), *self._translating_optimizers())

        with frozen(self.encoder):
            style, other = self.encoder(references, targets).chunk(2)
            content = self.generator.encode(x)
            fake = self.generator.decode(content, style)
            losses.append(self._generator_losses(x, source, content, fake, target, style, other))
        descend(self._weighed(losses[-1]), self.optimizers["generator"])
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
        descend(loss + self.config.r1 * r1, self.optimizers["discriminator"])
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

    def _weighed(self, terms: dict[str, Tensor]) -> Tensor:
        loss = terms["adversarial"] + terms["style"] + self.config.cycle * terms["cycle"]
        return loss - self._diversity * terms["diversity"]

    def _translating_optimizers(self) -> list[torch.optim.Optimizer]:
        return [self.optimizers[name] for name in ("generator", "mapping", "encoder")]

    def _noise(self, count: int, rng: torch.Generator) -> Tensor:
        return torch.randn(count, self.design.latent, generator=rng, device=self.device)

    @torch.no_grad()
    @full_float32()
    def latent_styles(self, domain: int, count: int, seed: int = 0) -> Tensor:
        noise = self._noise(count, torch.Generator(self.device).manual_seed(seed))
        return self.sampled("mapping")(noise, torch.full((count,), domain, device=self.device))

    @torch.no_grad()
    @full_float32()
    def reference_styles(self, domain: int, references: Pixels) -> Tensor:
        encoder, label = self.sampled("encoder"), torch.tensor([domain], device=self.device)
        parts = torch.tensor(references).split(self.render_batch)
        return torch.cat([encoder(self._images(part), label.expand(len(part))) for part in parts])

    def translate(self, sources: Pixels, styles: Tensor) -> Pixels:
        """Each source in as many consecutive `styles` as its share of them."""
        each = len(styles) // len(sources)
        generator: Any = self.sampled("generator")

        def paint(part: range) -> Tensor:
            chosen, copies = np.unique(np.array(part) // each, return_inverse=True)
            content = generator.encode(self._images(torch.from_numpy(sources[chosen])))
            if each > 1:
                content = _repeated(content, torch.from_numpy(copies))
            return generator.decode(content, styles[part.start : part.stop])

        return self.render("Translating", len(styles), paint)

    def _images(self, pixels: Tensor) -> Tensor:
        return from_pixels(pixels.to(self.device), self.dtype)

    def check(
        self, training: Sequence[Pixels], held_out: Sequence[Pixels], last: bool
    ) -> tuple[Record, Pixels]:
        """Means over the domains. The picture has sources, then rows of styles for each domain."""
        shown = others(held_out, None)[:_SHOWN_SOURCES]
        rows, records, findings = [shown], [], []
        for domain, name in enumerate(self.config.domains[:_MOST_CHECKED_DOMAINS]):
            sources, real = others(held_out, domain)[:_CHECKED], training[domain][: 4 * _CHECKED]
            translated = self.translate(sources, self.latent_styles(domain, len(sources)))
            if name not in self._before:
                scores = self.score(name, real, sources)
                self._before[name] = {f"source_{key}": value for key, value in scores.items()}
            record = self.score(name, real, translated) | self._before[name]
            records.append(record | {"layout": layout_kept(sources, translated)})
            if last:
                findings += [f"To {name}: {one}" for one in qwd.compare(real, translated).findings]
            for style in self.latent_styles(domain, _SHOWN_STYLES):
                rows.append(self.translate(shown, style.expand(len(shown), -1)))
        keys = [key for key in records[0] if all(key in record for record in records)]
        means: Record = {key: fmean(record[key] for record in records) for key in keys}
        picture = grid(np.concatenate(rows), len(shown))
        return means | ({"findings": findings} if last else {}), picture


def _repeated(content: Tensor | list[Tensor], copies: Tensor) -> Any:
    """The rows `copies` of channels-last maps, so that a source is encoded once for all styles."""
    if isinstance(content, list):
        return [_repeated(maps, copies) for maps in content]
    return content.movedim(1, 3)[copies].movedim(3, 1)


def _mean_gap(a: Tensor, b: Tensor) -> Tensor:
    return F.l1_loss(a.float(), b.float())
