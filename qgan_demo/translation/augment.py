"""Random changes to batches of images, made on their device."""

import torch
from torch import Tensor
from torch.nn import functional as F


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


def jitter(images: Tensor, side: int, rng: torch.Generator) -> Tensor:
    """Resample to `side`, shift by up to an eighth, and mirror half. Gradients pass through."""
    flip, across, down = torch.rand(3, len(images), generator=rng, device=images.device) - 0.5
    zero = torch.zeros_like(flip)
    moves = torch.stack([flip.sign(), zero, across / 2, zero, zero + 1, down / 2], 1).view(-1, 2, 3)
    places = F.affine_grid(moves, [len(images), 1, side, side], align_corners=False)
    moved = F.grid_sample(images.float(), places, padding_mode="reflection", align_corners=False)
    return moved.to(images.dtype)
