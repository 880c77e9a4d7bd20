"""What the training loop asks of a method."""

import copy
from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor, nn

from qwd.terminal import Progress

from .config import Config
from .data import Batches, Pixels, to_pixels

_SAMPLE_BATCH = 128


def seed_for(*path: int) -> int:
    """An independent seed for each (run seed, step, ...), so that no random state is stored."""
    return int(np.random.SeedSequence(path).generate_state(1, np.uint64)[0] >> 1)


class Method(nn.Module, ABC):
    """Networks, their optimisers, one update and a way to draw images.

    A checkpoint holds the `state_dict` of the method and of each of its `optimizers`.
    """

    critic: nn.Module | None

    def __init__(self, config: Config, device: torch.device, dtype: torch.dtype) -> None:
        super().__init__()
        self.config, self.device, self.dtype = config, device, dtype
        self.optimizers: dict[str, torch.optim.Optimizer] = {}
        self.averages = nn.ModuleDict()
        self._rates: dict[str, float] = {}

    @abstractmethod
    def update(self, batches: Batches, rng: torch.Generator) -> dict[str, Tensor]:
        """Take one step and return its losses, without waiting for the device."""

    @abstractmethod
    def generate(self, count: int, rng: torch.Generator) -> Tensor:
        """Draw (count, 3, size, size) images in [−1, 1]."""

    def add_network(self, name: str, network: nn.Module, rate: float, averaged: bool) -> None:
        """Train `network` as the attribute `name`, keeping a moving average of it if asked."""
        self.add_module(name, network.to(self.device))
        self._rates[name] = rate
        if averaged and self.config.average:
            self.averages[name] = copy.deepcopy(network).requires_grad_(False)

    def add_optimizers(self, capturable: bool = False) -> None:
        """Sampling needs none, and torch takes a second to load its first."""
        for name, rate in self._rates.items():
            self.optimizers[name] = new_optimizer(
                self.get_submodule(name), self.config, rate, capturable
            )

    def sampled(self, name: str) -> nn.Module:
        """The network `name` as it is sampled from: its moving average, if there is one."""
        return self.averages[name] if name in self.averages else self.get_submodule(name)

    def schedule(self, step: int) -> None:
        """Set the learning rates of `step`, counted from 1."""
        share = rate_share(self.config, step)
        for name, optimizer in self.optimizers.items():
            group, rate = optimizer.param_groups[0], self._rates[name] * share
            group["lr"] = group["lr"].fill_(rate) if torch.is_tensor(group["lr"]) else rate

    @torch.no_grad()
    def update_averages(self, step: int) -> None:
        """Move each average, buffers included. A short run averages over its last tenth."""
        weight = 1 - min(self.config.average, (step - 1) / (step + 9))
        for name, average in self.averages.items():
            network = self.get_submodule(name)
            torch._foreach_lerp_(
                [*average.parameters(), *average.buffers()],
                [*network.parameters(), *network.buffers()],
                weight,
            )

    @torch.no_grad()
    def sample(self, count: int, seed: int = 0) -> Pixels:
        """uint8 (count, size, size, 3) images. The networks are left as they were."""
        pixels = np.empty((count, self.config.size, self.config.size, 3), np.uint8)
        rng, training = torch.Generator(self.device).manual_seed(seed), self.training
        self.eval()
        try:
            with Progress("Sampling", count) as progress:
                for start in range(0, count, _SAMPLE_BATCH):
                    part = pixels[start : start + _SAMPLE_BATCH]
                    part[:] = to_pixels(self.generate(len(part), rng))
                    progress.advance(len(part))
        finally:
            self.train(training)
        return pixels


def rate_share(config: Config, step: int) -> float:
    """1 at first, then falling linearly over the last `decay` share of the steps."""
    left = (config.steps - step + 1) / config.steps
    return min(1.0, left / config.decay) if config.decay else 1.0


def new_optimizer(
    network: nn.Module, config: Config, rate: float, capturable: bool = False
) -> torch.optim.Optimizer:
    """`capturable` keeps the rate and the step count on the device, for a CUDA graph."""
    weights = list(network.parameters())
    lr = torch.tensor(rate, device=weights[0].device) if capturable else rate
    if config.optimizer == "rmsprop":
        return torch.optim.RMSprop(weights, lr, foreach=True, capturable=capturable)
    betas = (float(config.momentum), 0.999)
    return torch.optim.Adam(weights, lr, betas, fused=True, capturable=capturable)


def descend(optimizer: torch.optim.Optimizer, loss: Tensor) -> Tensor:
    """Take one step down `loss`, and return it detached."""
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    return loss.detach()
