"""The optimisers, their schedule, and one step of descent."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from .config import Config


class Muon(torch.optim.Muon):
    """torch's Muon, which takes only matrices, for weights of any shape.

    It orthogonalises each update, so that fine texture is learned as fast as colour.
    """

    def __init__(self, weights: list[nn.Parameter], rate: float, momentum: float) -> None:
        self._weights = weights
        super().__init__(
            [_as_matrix(weight.detach()) for weight in weights],
            rate,
            weight_decay=0,
            momentum=momentum,
            nesterov=False,
            ns_steps=4,
            adjust_lr_fn="match_rms_adamw",
        )

    def step(self, closure: Any = None) -> Any:
        for matrix, weight in zip(self.param_groups[0]["params"], self._weights, strict=True):
            matrix.grad = None if weight.grad is None else _as_matrix(weight.grad.contiguous())
            weight.grad = None
        return super().step(closure)


def _as_matrix(weight: Tensor) -> Tensor:
    """A layer's factors get a row for each real output. A vector is one row."""
    return weight.view(weight.shape[:2].numel() if weight.ndim > 2 else 1, -1)


def rate_share(config: Config, step: int) -> float:
    """1 at first, then falling linearly over the last `decay` share of the steps."""
    left = (config.steps - step + 1) / config.steps
    return min(1.0, left / config.decay) if config.decay else 1.0


def new_optimizer(
    network: nn.Module, config: Config, memory: float = 0.999, weight_decay: float = 0.0
) -> torch.optim.Optimizer:
    """The last two arguments are Adam's: its β₂ and its L2 penalty."""
    weights, rate = list(network.parameters()), config.learning_rate
    if config.optimizer == "rmsprop":
        return torch.optim.RMSprop(weights, rate, foreach=True)
    if config.optimizer == "muon":
        return Muon(weights, rate, config.momentum)
    betas = (float(config.momentum), memory)
    return torch.optim.Adam(weights, rate, betas, weight_decay=weight_decay, fused=True)


@contextmanager
def frozen(network: nn.Module) -> Iterator[None]:
    """Let gradients pass through `network` without computing those of its weights."""
    network.requires_grad_(False)
    try:
        yield
    finally:
        network.requires_grad_(True)


def descend(loss: Tensor, *optimizers: torch.optim.Optimizer) -> Tensor:
    """Take one step down `loss`, and return it detached."""
    loss.backward()
    for optimizer in optimizers:
        optimizer.step()
        optimizer.zero_grad()
    return loss.detach()
