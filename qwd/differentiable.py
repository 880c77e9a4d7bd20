"""Exact transport between batches in a training loop: a loss with gradients, and a pairing."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from .errors import InputError, require_extra
from .solver import Resources, Transport, check_power, transport_from_costs, transport_points

if TYPE_CHECKING:
    import torch

# Beyond so many pairs the solver's 8-bit products are faster than torch's floats.
_MOST_DENSE_PAIRS = {"cpu": 1500 * 1500, "cuda": 4096 * 4096}
_LEAST_SHARE = {4: 5e-2, 8: 1e-6}  # of ‖x‖² that a squared distance must keep, by bytes a float


def loss(
    x: torch.Tensor,
    y: torch.Tensor,
    *,
    weights_x: Any = None,
    weights_y: Any = None,
    power: int = 1,
    debiased: bool = False,
) -> torch.Tensor:
    """The exact distance between two batches, as a differentiable scalar on their device.

        W = Σᵢⱼ γᵢⱼ ‖xᵢ - yⱼ‖,   ∂W/∂xᵢ = Σⱼ γᵢⱼ (xᵢ - yⱼ) / ‖xᵢ - yⱼ‖   for an optimal plan γ

    A pair of equal members adds nothing to the gradient. The plan is optimal to the precision of
    the result, float32 or float64.

    Args:
        x: a float tensor of shape (n, ...), in any layout. Its values are taken as they are.
        y: the same, of shape (m, ...).
        weights_x: one weight a member of x, normalised to sum to 1. Weights have gradients too.
        weights_y: the same for y.
        power: 2 for the mean squared distance. No root is taken.
        debiased: take off the distance that two batches of one source have anyway, which rewards
            blur and little variety. With each batch dealt into two halves, the value is
            (W(x₁, y₂) + W(x₂, y₁) - W(x₁, x₂) - W(y₁, y₂)) / 2. It can be negative.

    >>> import torch
    >>> x = torch.tensor([[3.0, 4.0], [9.0, 9.0]], requires_grad=True)
    >>> value = loss(x, torch.tensor([[9.0, 9.0], [0.0, 0.0]]))
    >>> value.backward()
    >>> value.item(), (10 * x.grad).tolist()
    (2.5, [[3.0, 4.0], [0.0, 0.0]])
    """
    require_extra("gan", "qwd.loss", "torch")
    check_power(power)
    x, y = _as_vectors(x, y)
    if not debiased:
        return _loss(x, weights_x, y, weights_y, power)
    (x1, x2), (y1, y2) = _halves(x, weights_x, "x"), _halves(y, weights_y, "y")
    across = _loss(*x1, *y2, power) + _loss(*x2, *y1, power)
    return (across - _loss(*x1, *x2, power) - _loss(*y1, *y2, power)) / 2


def pair(x: Any, y: Any, *, power: int = 2) -> Any:
    """The order in which `y` is matched to `x` at least cost, as flow matching needs it.

    Args:
        x: a float tensor or a NumPy array of shape (n, ...), with values taken as they are.
        y: the same, of the same shape.
        power: 2 to minimise the mean squared distance, 1 the mean distance.

    Returns:
        Indices such that `y[indices]` is matched to `x`: a tensor on their device, or an array.

    >>> pair(np.array([0.0, 5.0, 9.0]), np.array([8.0, 1.0, 4.0]))
    array([1, 2, 0])
    """
    check_power(power)
    torch = sys.modules.get("torch")
    tensors = torch is not None and torch.is_tensor(x)
    x, y = _as_vectors(x, y) if tensors else _flattened(np.asarray(x), np.asarray(y))
    if len(x) != len(y):
        raise InputError(
            f"x has {len(x)} members and y has {len(y)}. Pairing needs as many of each; "
            "qwd.transport splits members between partners."
        )
    if torch is None or not tensors:
        return transport_points(_on_host(x, "x"), _on_host(y, "y"), power=power).columns
    return torch.as_tensor(_optimal_plan(x, None, y, None, power).columns, device=x.device)


def _loss(
    x: torch.Tensor, weights_x: Any, y: torch.Tensor, weights_y: Any, power: int
) -> torch.Tensor:
    import torch

    plan = _optimal_plan(x, weights_x, y, weights_y, power)
    moves = _select(x, plan.rows) - _select(y, plan.columns)
    costs = torch.linalg.vector_norm(moves, dim=1) if power == 1 else moves.square().sum(dim=1)
    value = (costs * costs.new_tensor(plan.masses)).sum()
    for weights, potential in ((weights_x, plan.f), (weights_y, plan.g)):
        if isinstance(weights, torch.Tensor) and weights.requires_grad:
            dual = (weights.to(value) * value.new_tensor(potential)).sum() / weights.sum().to(value)
            value = value + (dual - dual.detach())  # a potential is the slope in its point's mass
    return value


def _halves(batch: torch.Tensor, weights: Any, name: str) -> list[tuple[torch.Tensor, Any]]:
    """Dealt in turn, so that a batch that is sorted by class has each class in both."""
    if len(batch) < 2:
        raise InputError(f"debiased=True needs at least 2 members in {name}.")
    if weights is not None and len(weights) != len(batch):
        raise InputError(f"weights_{name} must hold {len(batch)} weights, not {len(weights)}.")
    if not batch.sum().isfinite():  # far quicker than testing each value
        _check_finite(batch.isfinite().all(dim=1).numpy(force=True), name)
    return [(batch[k::2], None if weights is None else weights[k::2]) for k in (0, 1)]


def _optimal_plan(
    x: torch.Tensor, weights_x: Any, y: torch.Tensor, weights_y: Any, power: int
) -> Transport:
    """By torch's own product where that is accurate: its threads and NumPy's would contend."""
    import torch

    # A GPU may round float32 products to 10 bits, and Apple's has no float64.
    dtypes = [x.dtype] if x.device.type == "cpu" and x.dtype == torch.float32 else []
    device = x.device if x.is_cuda else torch.device("cpu")
    x, y = x.detach().to(device), y.detach().to(device)
    if len(x) * len(y) <= _MOST_DENSE_PAIRS[device.type]:
        for dtype in [*dtypes, torch.float64]:
            if (squares := _squared_distances(x.to(dtype), y.to(dtype))) is not None:
                costs = squares if power == 2 else squares.sqrt_()
                return transport_from_costs(costs.numpy(force=True), weights_x, weights_y)
    sets = _on_host(x.numpy(force=True), "x"), _on_host(y.numpy(force=True), "y")
    resources = Resources(str(device))
    return transport_points(*sets, weights_x, weights_y, power=power, resources=resources)


def _squared_distances(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor | None:
    """All of them by one product, or None if some lose their digits to cancellation."""
    import torch

    centre = y[:16].mean(dim=0)
    x, y = x - centre, y - centre
    norms_x, norms_y = (torch.linalg.vector_norm(v, dim=1).square_() for v in (x, y))
    squares = (norms_x[:, None] + norms_y).addmm_(x, y.T, alpha=-2)  # in place: no autocast
    least = _LEAST_SHARE[x.element_size()] * norms_x + torch.finfo(x.dtype).tiny
    accurate = (squares.amin(dim=1) > least).all() and squares.max().isfinite()
    return squares if accurate else None


def _select(batch: torch.Tensor, index: np.ndarray) -> torch.Tensor:
    import torch

    if np.array_equal(index, np.arange(len(batch))):
        return batch
    return batch.index_select(0, torch.as_tensor(index, device=batch.device))


def _as_vectors(x: Any, y: Any) -> tuple[torch.Tensor, torch.Tensor]:
    """Two batches as matrices of one float type, at least float32."""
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
    if x.device != y.device:
        raise InputError(f"x is on {x.device} and y is on {y.device}. Move both to one device.")
    dtype = torch.promote_types(torch.promote_types(x.dtype, y.dtype), torch.float32)
    return _flattened(x.to(dtype), y.to(dtype))


def _flattened(x: Any, y: Any) -> tuple[Any, Any]:
    for name, batch in (("x", x), ("y", y)):
        if not batch.ndim or 0 in batch.shape:
            raise InputError(f"{name} must have shape (N, ...), not {tuple(batch.shape)}.")
    if x.shape[1:] != y.shape[1:]:
        raise InputError(
            f"x has shape {tuple(x.shape)} and y has {tuple(y.shape)}. "
            "All axes but the first must agree."
        )
    return x.reshape(len(x), -1), y.reshape(len(y), -1)


def _on_host(points: np.ndarray, name: str) -> np.ndarray:
    if points.dtype.kind not in "buif":
        raise InputError(f"{name} must hold real numbers, not {points.dtype}.")
    _check_finite(np.isfinite(points).all(axis=1), name)
    return np.ascontiguousarray(points, np.result_type(points, np.float32))


def _check_finite(finite: np.ndarray, name: str) -> None:
    if not finite.all():
        raise InputError(f"{name}[{finite.argmin()}] holds NaN or infinity, so it has no distance.")
