"""Real convolutions, with a faster route on the CPU for those that halve or double an image.

The CPU's kernels scatter into few channels at a tenth of their usual rate. Seen as blocks of
2×2 pixels, the image has four times the channels, and the same sums need no stride.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

_FEW_CHANNELS = 8


def conv2d(x: Tensor, weight: Tensor, bias: Tensor | None, stride: int, padding: int) -> Tensor:
    # Only the gradient with respect to x scatters.
    if x.requires_grad and _is_slow(x, weight, stride, padding):
        even = x.shape[2] % 2 == x.shape[3] % 2 == 0
        if even:
            return F.conv2d(F.pixel_unshuffle(x, 2), _on_blocks(weight), bias, padding=1)
    return F.conv2d(x, weight, bias, stride, padding)


def conv_transpose2d(
    x: Tensor, weight: Tensor, bias: Tensor | None, stride: int, padding: int
) -> Tensor:
    if _is_slow(x, weight, stride, padding):
        bias = None if bias is None else bias.repeat_interleave(4)
        return F.pixel_shuffle(F.conv_transpose2d(x, _on_blocks(weight), bias, padding=1), 2)
    return F.conv_transpose2d(x, weight, bias, stride, padding)


def _is_slow(x: Tensor, weight: Tensor, stride: int, padding: int) -> bool:
    halves = (weight.shape[2], stride, padding) == (4, 2, 1)
    return halves and x.is_cpu and x.ndim == 4 and weight.shape[1] <= _FEW_CHANNELS


def _on_blocks(weight: Tensor) -> Tensor:
    """A 4×4 kernel over pixels as a 3×3 kernel over blocks."""
    blocks = F.pixel_unshuffle(F.pad(weight, (1, 1, 1, 1)), 2)
    return blocks.contiguous(memory_format=torch.channels_last)
