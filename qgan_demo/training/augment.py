"""Differentiable augmentation, applied to real and generated images alike."""

import torch
from torch import Tensor
from torch.nn import functional as F


def augment(images: Tensor, rng: torch.Generator) -> Tensor:
    """Shift each image over grey by up to an eighth of its side, and vary its brightness."""
    count, _, side, _ = images.shape
    margin, device = side // 8, images.device
    padded = F.pad(images.movedim(1, 3), (0, 0, margin, margin, margin, margin))
    stride = side + 2 * margin
    top, left = torch.randint(2 * margin + 1, (2, count, 1, 1), generator=rng, device=device)
    offsets = torch.arange(side, device=device)
    first = torch.arange(count, device=device).view(-1, 1, 1) * stride**2
    chosen = (first + (top + offsets[:, None]) * stride + left + offsets).flatten()
    shifted = padded.reshape(-1, 3).index_select(0, chosen).view(count, side, side, 3)
    brightness = torch.rand(count, 1, 1, 1, generator=rng, device=device) - 0.5
    return (shifted + brightness.to(images.dtype) / 2).movedim(3, 1)
