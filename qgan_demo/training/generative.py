"""What the methods that make images from noise share: sampling, and their check."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import asdict

import torch
from torch import Tensor, nn

import qwd

from ..critic_check import Pair
from ..pictures import grid
from .method import Method
from .sets import Pixels

_GRID = 64


class Generative(Method):
    critic: nn.Module | None

    @abstractmethod
    def generate(self, count: int, rng: torch.Generator) -> Tensor:
        """Draw (count, 3, size, size) images in [−1, 1]."""

    def sample(self, count: int, seed: int = 0) -> Pixels:
        """uint8 (count, size, size, 3) images."""
        rng = torch.Generator(self.device).manual_seed(seed)
        return self.render("Sampling", count, lambda part: self.generate(len(part), rng))

    def check(
        self, training: Sequence[Pixels], held_out: Sequence[Pixels]
    ) -> tuple[dict[str, float], Pixels]:
        (real,) = held_out
        generated = self.sample(max(len(real), _GRID))
        pair = Pair(real, generated[: len(real)])
        scores = {
            "exact": pair.transport.distance,
            "debiased": qwd.debiased_distance(pair.x, pair.y),
            "zero_critic_bound": pair.zero_critic_bound,
        }
        if self.critic is not None:
            scores |= asdict(pair.bounds(self.critic))
        return scores, grid(generated[:_GRID])
