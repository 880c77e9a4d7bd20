"""Real convolutions, with faster routes on the CPU for those that halve or double an image.

Halving (kernel 4, stride 2, padding 1) and doubling are each other's transpose, so each is the
other's derivative, and derivatives of any order take the same routes.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

_FEW_CHANNELS = 8
_PATCH_VALUES = 1 << 20  # at a time, so that they stay in the cache


def conv2d(x: Tensor, weight: Tensor, bias: Tensor | None, stride: int, padding: int) -> Tensor:
    if _has_route(x, weight, stride, padding) and x.shape[2] % 2 == x.shape[3] % 2 == 0:
        return _Resample.apply(x, weight, bias, True)
    return F.conv2d(x, weight, bias, stride, padding)


def conv_transpose2d(
    x: Tensor, weight: Tensor, bias: Tensor | None, stride: int, padding: int
) -> Tensor:
    if _has_route(x, weight, stride, padding):
        return _Resample.apply(x, weight, bias, False)
    return F.conv_transpose2d(x, weight, bias, stride, padding)


def _has_route(x: Tensor, weight: Tensor, stride: int, padding: int) -> bool:
    resamples = (x.ndim, weight.shape[2], stride, padding) == (4, 4, 2, 1)
    transformed = torch.compiler.is_compiling() or torch.is_autocast_enabled("cpu")
    return resamples and x.is_cpu and not transformed


class _Resample(torch.autograd.Function):
    """The weight is (coarse channels, fine channels, 4, 4) in both directions."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, halve: bool) -> Tensor:
        ctx.halve = halve
        ctx.save_for_backward(x, weight)
        return F.conv2d(x, weight, bias, 2, 1) if halve else _double(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        for_x, for_weight, for_bias, _ = ctx.needs_input_grad
        fine, coarse = (x, grad) if ctx.halve else (grad, x)
        return (
            _Resample.apply(grad, weight, None, not ctx.halve) if for_x else None,
            _weight_gradient(fine, coarse, weight) if for_weight else None,
            grad.sum((0, 2, 3)) if for_bias else None,
            None,
        )


def _double(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """The CPU scatters into few channels at a tenth of its usual rate.

    Seen as blocks of 2×2 pixels, the output has four times the channels and needs no stride.
    """
    if weight.shape[1] > _FEW_CHANNELS:
        return F.conv_transpose2d(x, weight, bias, 2, 1)
    on_blocks = F.pixel_unshuffle(F.pad(weight, (1, 1, 1, 1)), 2)
    on_blocks = on_blocks.contiguous(memory_format=torch.channels_last)
    bias = None if bias is None else bias.repeat_interleave(4)
    return F.pixel_shuffle(F.conv_transpose2d(x, on_blocks, bias, padding=1), 2)


def _weight_gradient(fine: Tensor, coarse: Tensor, weight: Tensor) -> Tensor:
    """In bfloat16, one matrix product over all patches beats the convolution's own kernel."""
    if fine.dtype != torch.bfloat16 or fine.shape[1] <= _FEW_CHANNELS:
        return torch.ops.aten.convolution_backward(
            coarse,
            fine,
            weight,
            None,
            [2, 2],
            [1, 1],
            [1, 1],
            False,
            [0, 0],
            1,
            [False, True, False],
        )[1]
    images = max(1, _PATCH_VALUES // (4 * fine[0].numel()))
    total = torch.zeros(len(weight), weight[0].numel(), dtype=torch.float32)
    for x, y in zip(
        fine.movedim(1, 3).split(images), coarse.movedim(1, 3).split(images), strict=True
    ):
        patches = F.pad(x, (0, 0, 1, 1, 1, 1)).unfold(1, 4, 2).unfold(2, 4, 2).movedim(3, 5)
        total += y.flatten(0, 2).T @ patches.reshape(-1, total.shape[1])
    return total.to(weight.dtype).view(len(weight), 4, 4, -1).movedim(3, 1)
