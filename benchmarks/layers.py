"""Time a PH convolution against torch's, and its weight against a sum of Kronecker products."""

import torch
from torch import nn

from qgan_demo.layers import Conv2d, parameterised

from .harness import duration, header, parser, race, row

# Channels and image side: levels of the translator, at the small and the paper's widths.
SHAPES = [(48, 32), (132, 16), (132, 64), (264, 32), (516, 16)]


def forward_and_backward(layer, x, autocast):
    def job():
        with torch.autocast(x.device.type, torch.bfloat16, enabled=autocast):
            y = layer(x)
        torch.autograd.grad(y, [x, *layer.parameters()], y.detach())

    return job


def kronecker(layer):
    return sum(map(torch.kron, layer.table[..., None, None], layer.factors))


def with_gradients(build, layer):
    outer = torch.randn_like(build(layer))
    return lambda: torch.autograd.grad(build(layer), [layer.table, layer.factors], outer)


def main():
    arguments = parser(__doc__, needs_data=False)
    arguments.add_argument("--batch", type=int, default=8)
    arguments.add_argument("--dtype", choices=("float32", "bfloat16"), default="float32")
    arguments.add_argument("--seconds", type=float, default=1.5)
    arguments.add_argument("--device", default="cpu")
    arguments = arguments.parse_args()
    device, dtype = arguments.device, getattr(torch, arguments.dtype)
    header(
        "Channels, side", "n", "nn.Conv2d", "PH, against it", "Weight: speed-up", "With backward"
    )
    for channels, side in SHAPES:
        x = torch.randn(arguments.batch, channels, side, side, device=device, dtype=dtype)
        x = x.contiguous(memory_format=torch.channels_last).requires_grad_()
        plain = nn.Conv2d(channels, channels, 3, padding=1)
        plain.to(device, memory_format=torch.channels_last)
        for n in (3, 4):
            layer = Conv2d(channels, channels, 3, padding=1, algebra=parameterised(n)).to(device)
            jobs = {
                "plain": forward_and_backward(plain, x, autocast=dtype != torch.float32),
                "ours": forward_and_backward(layer, x, autocast=False),
                "weight": layer.assemble,
                "kron": lambda layer=layer: kronecker(layer),
                "weight, both ways": with_gradients(Conv2d.assemble, layer),
                "kron, both ways": with_gradients(kronecker, layer),
            }
            times = race(jobs, arguments.seconds, device)
            row(
                f"{channels}, {side}",
                n,
                duration(times["plain"]),
                f"{times['ours'] / times['plain'] - 1:+.0%}",
                f"{times['kron'] / times['weight']:.1f}x",
                f"{times['kron, both ways'] / times['weight, both ways']:.1f}x",
            )


if __name__ == "__main__":
    main()
