"""Random changes to batches of images, made on their device."""

import torch
from torch import Tensor
from torch.nn import functional as F


def augment(images: Tensor, rng: torch.Generator) -> Tensor:
    """Shift each image over grey by up to an eighth of its side, and vary its brightness.

    It is differentiable, so real and generated images can get it alike.
    """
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


def crop_and_flip(images: Tensor, rng: torch.Generator) -> Tensor:
    """Mirror half of the images, and enlarge a crop of 80 to 100% of the area in half of them."""
    count, _, side, _ = images.shape
    crop, area, flip, top, left = torch.rand(5, count, 1, generator=rng, device=images.device)
    share = torch.where(crop < 0.5, (0.8 + 0.2 * area).sqrt(), 1)
    pixels = torch.arange(side, device=images.device) + 0.5
    across = torch.where(flip < 0.5, side - pixels, pixels)

    def lanczos(start: Tensor, positions: Tensor) -> Tensor:
        """Bilinear sampling would blur the crops, and teach the generator to blur."""
        offsets = (start * (1 - share) * side + share * positions)[:, None, :, None] - pixels
        weights = offsets.sinc() * (offsets / 3).sinc() * (offsets.abs() < 3)
        return weights / weights.sum(3, keepdim=True)

    changed = lanczos(top, pixels) @ images.float() @ lanczos(left, across).mT
    return changed.clamp_(-1, 1).to(images.dtype, memory_format=torch.channels_last)
