"""Images between their 8-bit form and the networks' form."""

import torch
from torch import Tensor

from .sets import Pixels


def from_pixels(pixels: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """uint8 (N, H, W, 3) as channels-last (N, 3, H, W) in [−1, 1]."""
    return pixels.to(dtype).sub_(127.5).div_(127.5).movedim(3, 1)


def to_pixels(images: Tensor) -> Pixels:
    """The inverse of `from_pixels`. NaN would pass for black, so it is refused."""
    if not images.isfinite().all():
        raise FloatingPointError("The generated images are not finite.")
    levels = images.float().add(1).mul_(127.5).round_().clamp_(0, 255)
    return levels.to(torch.uint8).movedim(1, 3).contiguous().cpu().numpy()


class Batches:
    """Training images that stay on the device as bytes, and are drawn there."""

    def __init__(self, pixels: Pixels, device: torch.device, dtype: torch.dtype) -> None:
        self.pixels, self.dtype = torch.from_numpy(pixels).to(device), dtype

    def draw(self, count: int, rng: torch.Generator) -> Tensor:
        chosen = torch.randint(len(self.pixels), (count,), generator=rng, device=self.pixels.device)
        return from_pixels(self.pixels.index_select(0, chosen), self.dtype)
