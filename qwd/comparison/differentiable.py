"""The exact distance as a torch scalar with gradients."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import InputError, require_extra
from ..solver import transport_points

if TYPE_CHECKING:
    import torch


def loss(
    x: torch.Tensor, y: torch.Tensor, *, weights_x: Any = None, weights_y: Any = None
) -> torch.Tensor:
    """The exact distance between two batches, as a differentiable scalar on their device.

        W = Σᵢⱼ γᵢⱼ ‖xᵢ - yⱼ‖,   ∂W/∂xᵢ = Σⱼ γᵢⱼ (xᵢ - yⱼ) / ‖xᵢ - yⱼ‖   for an optimal plan γ

    `x` is (n, ...) and `y` is (m, ...), of any layout, with values taken as they are. A pair of
    equal members adds nothing to the gradient. Weights are normalised to sum to 1, and have
    gradients too. The plan is found on the CPU in float64; half precision gives a float32 result.

    >>> import torch
    >>> x = torch.tensor([[3.0, 4.0], [9.0, 9.0]], requires_grad=True)
    >>> value = loss(x, torch.tensor([[9.0, 9.0], [0.0, 0.0]]))
    >>> value.backward()
    >>> value.item(), (10 * x.grad).tolist()
    (2.5, [[3.0, 4.0], [0.0, 0.0]])
    """
    require_extra("gan", "qwd.loss", "torch")
    import torch

    _check_batches(x, y)
    dtype = torch.promote_types(torch.promote_types(x.dtype, y.dtype), torch.float32)
    x, y = x.reshape(len(x), -1).to(dtype), y.reshape(len(y), -1).to(dtype)
    plan = transport_points(_on_host(x, "x"), _on_host(y, "y"), weights_x, weights_y)
    rows, columns = (torch.as_tensor(i, device=x.device) for i in (plan.rows, plan.columns))
    lengths = torch.linalg.vector_norm(x.index_select(0, rows) - y.index_select(0, columns), dim=1)
    value = (lengths * lengths.new_tensor(plan.masses)).sum()
    for weights, potential in ((weights_x, plan.f), (weights_y, plan.g)):
        if isinstance(weights, torch.Tensor) and weights.requires_grad:
            dual = (weights.to(value) * value.new_tensor(potential)).sum() / weights.sum().to(value)
            value = value + (dual - dual.detach())  # a potential is the slope in its point's mass
    return value


def _check_batches(x: Any, y: Any) -> None:
    import torch

    for name, batch in (("x", x), ("y", y)):
        if not isinstance(batch, torch.Tensor):
            raise InputError(
                f"{name} must be a torch tensor, not {type(batch).__name__}. "
                "For other kinds of sets, use qwd.distance."
            )
        if not batch.is_floating_point():
            raise InputError(
                f"{name} must hold floats, not {batch.dtype}. For 8-bit images, give {name} / 255."
            )
        if not batch.ndim or not batch.numel():
            raise InputError(f"{name} must have shape (N, ...), not {tuple(batch.shape)}.")
    if x.shape[1:] != y.shape[1:]:
        raise InputError(
            f"x has shape {tuple(x.shape)} and y has {tuple(y.shape)}. "
            "All axes but the first must agree."
        )
    if x.device != y.device:
        raise InputError(f"x is on {x.device} and y is on {y.device}. Move both to one device.")


def _on_host(batch: torch.Tensor, name: str) -> np.ndarray:
    points = np.ascontiguousarray(batch.numpy(force=True))
    if not np.isfinite(points).all():
        broken = np.flatnonzero(~np.isfinite(points).all(axis=1))[0]
        raise InputError(f"{name}[{broken}] holds NaN or infinity, so there is no distance.")
    return points
