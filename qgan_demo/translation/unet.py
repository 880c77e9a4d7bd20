"""The networks of the preset `best`, in StarGANv2's four roles.

The generator sees the whole image through its coarse levels, and keeps detail through its skips.
"""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional as F

from ..layers import REAL, Conv2d, ConvTranspose2d
from .networks import CALM, SLOPE, Design, own_heads


def _padded(design: Design, kind: type, *shape: int, smooth: bool = False) -> nn.Module:
    """Zeros would mark the border, and let G paint one pattern at one place in every image."""
    layer = kind(*shape, smooth=smooth, algebra=design.algebra, rng=design.rng)
    return nn.Sequential(nn.ReplicationPad2d(1), layer)


def _halving(design: Design, inputs: int, outputs: int) -> nn.Module:
    return _padded(design, Conv2d, inputs, outputs, 4, 2, smooth=True)


def _doubling(design: Design, inputs: int, outputs: int) -> nn.Module:
    return _padded(design, ConvTranspose2d, inputs, outputs, 4, 2, 3, smooth=True)


class _Pyramid(nn.ModuleList):
    """Applies its layers in turn, and returns the maps that each has made."""

    def forward(self, x: Tensor) -> list[Tensor]:
        return [x := F.leaky_relu(layer(x), SLOPE) for layer in self]


class UNetTranslator(nn.Module):
    """G(x, s): x plus a correction. The style scales and shifts each level of the decoder.

    >>> import torch
    >>> G = UNetTranslator(Design(domains=2, width=4, depth=3))
    >>> G(torch.randn(2, 3, 32, 32), torch.randn(2, 64)).shape
    torch.Size([2, 3, 32, 32])
    """

    def __init__(self, design: Design) -> None:
        super().__init__()
        widths = design.widths(design.depth)
        first, paint = _padded(design, Conv2d, 3, widths[0], 3), design.conv(widths[0], 3, 1)
        self.down = _Pyramid([first, *(_halving(design, *pair) for pair in pairwise(widths))])
        styles = [design.linear(design.style, 2 * width) for width in widths]
        self.styles = nn.ModuleList(styles)
        self.mixers = nn.ModuleList(_padded(design, Conv2d, width, width, 3) for width in widths)
        self.up = nn.ModuleList([paint, *(_doubling(design, b, a) for a, b in pairwise(widths))])
        for layer in (paint, *styles):  # so that G starts near a copy
            layer.factors.data *= CALM

    def encode(self, x: Tensor) -> list[Tensor]:
        return [x, *self.down(x)]

    def decode(self, content: list[Tensor], style: Tensor) -> Tensor:
        y = content[-1]
        for level in reversed(range(len(self.up))):
            gain, shift = self.styles[level](style.to(y.dtype)).view(len(y), -1, 2, 1, 1).unbind(2)
            y = self.mixers[level](F.leaky_relu(shift.addcmul(y, 1 + gain), SLOPE))
            y = self.up[level](F.leaky_relu(y, SLOPE)) + content[level]
        return y

    def forward(self, x: Tensor, style: Tensor) -> Tensor:
        return self.decode(self.encode(x), style)


class ShallowMapping(nn.Module):
    """F(z, y), with one hidden layer."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.shared = design.linear(design.latent, design.widest)
        self.heads = design.style_heads(design.widest)

    def forward(self, noise: Tensor, domains: Tensor) -> Tensor:
        return own_heads(self.heads, F.relu(self.shared(noise)), domains)


class PooledEncoder(nn.Module):
    """E(x, y): a style from the mean of each coarse map, so that it holds no layout."""

    def __init__(self, design: Design) -> None:
        super().__init__()
        widths = design.widths(design.size.bit_length() - 4)
        self.down = _Pyramid(_halving(design, *pair) for pair in pairwise([3, *widths]))
        self.heads = design.style_heads(widths[-1])

    def forward(self, x: Tensor, domains: Tensor) -> Tensor:
        return own_heads(self.heads, self.down(x)[-1].mean((2, 3)), domains)


class FeatureDiscriminator(nn.Module):
    """D: for each of a ResNet's first three stages, (B, domains, H, W) float32 logits.

    The features are real, so its layers are.
    """

    def __init__(self, design: Design) -> None:
        super().__init__()
        width = 2 * design.width

        def head(inputs: int, *kernel: int) -> nn.Module:
            shapes = (inputs, width, *kernel), (width, width, 3, 1, 1), (width, design.domains, 1)
            first, second, last = (Conv2d(*one, algebra=REAL, rng=design.rng) for one in shapes)
            return nn.Sequential(first, nn.LeakyReLU(SLOPE), second, nn.LeakyReLU(SLOPE), last)

        self.heads = nn.ModuleList([head(64, 4, 2, 1), head(128, 1), head(256, 1)])

    def forward(self, stages: list[Tensor]) -> list[Tensor]:
        return [head(maps).float() for head, maps in zip(self.heads, stages, strict=True)]
