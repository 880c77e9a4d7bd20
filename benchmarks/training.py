"""Time one iteration of Algorithm 1 against plain PyTorch at equal precision, or every method.

The quaternion peer is GPL and no dependency: pip install quaternion-neural-networks
"""

from importlib.util import find_spec
from itertools import count, pairwise

import numpy as np
import torch
from torch import nn

from qgan_demo import Config
from qwd.runtime.devices import full_float32

from .harness import duration, header, parser, race, row


def ours(config, device):
    method, steps = config.build(device), count(1)
    pixels = np.random.default_rng(0).integers(256, size=(2, 512, config.size, config.size, 3))
    method.prepare(*pixels.astype(np.uint8))
    return lambda: method.step(next(steps) % config.steps + 1), method


def step_seconds(device: str, config: Config) -> float:
    """The median time of one step of `qgan train`."""
    job, _ = ours(config, device)
    return race({"step": job}, 2.0, device)["step"]


def plain(config, device, conv, transposed, norm, channels):
    """Algorithm 1 as it is usually written, on the given layers."""
    widths = [config.width << level for level in range(config.size.bit_length() - 3)]
    generator = nn.Sequential(transposed(config.latent, widths[-1], 4, bias=False))
    for coarse, fine in pairwise([*widths[::-1], channels]):
        generator.extend(
            [norm(coarse), nn.ReLU(True), transposed(coarse, fine, 4, 2, 1, bias=False)]
        )
    generator.append(nn.Tanh())
    critic = nn.Sequential(conv(channels, widths[0], 4, 2, 1), nn.LeakyReLU(0.2, True))
    for fine, coarse in pairwise(widths):
        critic.extend(
            [conv(fine, coarse, 4, 2, 1, bias=False), norm(coarse), nn.LeakyReLU(0.2, True)]
        )
    critic.extend([nn.Flatten(), nn.Linear(16 * widths[-1], 1, bias=False)])
    networks = nn.ModuleList([generator, critic]).to(device)
    for weight in networks.parameters():
        if weight.ndim == 4:
            weight.data = weight.data.contiguous(memory_format=torch.channels_last)
    for_critic, for_generator = (
        torch.optim.RMSprop(network.parameters(), config.learning_rate)
        for network in (critic, generator)
    )
    data = torch.rand(1024, channels, config.size, config.size, device=device) * 2 - 1
    data = data.contiguous(memory_format=torch.channels_last)
    mixed = torch.autocast(device, torch.bfloat16, config.precision == "bfloat16")

    def fake():
        return generator(torch.randn(config.batch, config.latent, 1, 1, device=device))

    @full_float32()
    def iteration():
        for _ in range(config.critic_steps):
            with torch.no_grad(), mixed:
                generated = fake()
            real = data[torch.randint(len(data), (config.batch,), device=device)]
            for_critic.zero_grad()
            with mixed:
                loss = critic(generated).mean() - critic(real).mean()
            loss.backward()
            for_critic.step()
            for weight in critic.parameters():
                weight.data.clamp_(-config.clip, config.clip)
        critic.requires_grad_(False)
        for_generator.zero_grad()
        with mixed:
            loss = -critic(fake()).mean()
        loss.backward()
        for_generator.step()
        critic.requires_grad_(True)

    return iteration, networks


def shared(arguments):
    return {name: getattr(arguments, name) for name in ("width", "size", "precision")}


def algorithm_1(arguments):
    shape, device = shared(arguments), arguments.device
    config = Config.of(**shape)
    jobs = {
        "wqgan": ours(config, device),
        "wgan": ours(Config.of("wgan", **shape), device),
        "plain, torch.nn": plain(config, device, nn.Conv2d, nn.ConvTranspose2d, nn.BatchNorm2d, 3),
    }
    if find_spec("quaternion_neural_networks"):
        import quaternion_neural_networks as peer

        layers = peer.QuatConv2d, peer.QuatConvTranspose2d, peer.QuaternionBatchNorm2d
        jobs["plain, quaternion-neural-networks"] = plain(config, device, *layers, 4)
    return jobs


def methods(arguments):
    shape = shared(arguments)
    configs = {name: Config.of(name, **shape) for name in ("wqgan", "wgan", "qgan", "gan", "ddpm")}
    configs["best"] = Config.of(preset="best", **shape)
    configs["stargan"] = Config.of("stargan", domains=("a", "b"), precision=arguments.precision)
    return {name: ours(config, arguments.device) for name, config in configs.items()}


def main():
    arguments = parser(__doc__, needs_data=False)
    arguments.add_argument("--methods", action="store_true", help="time every method instead")
    arguments.add_argument("--width", type=int, default=32)
    arguments.add_argument("--size", type=int, default=32)
    arguments.add_argument("--precision", choices=("float32", "bfloat16"), default="bfloat16")
    arguments.add_argument("--seconds", type=float, default=20)
    arguments.add_argument("--device", default="cpu")
    arguments = arguments.parse_args()
    jobs = (methods if arguments.methods else algorithm_1)(arguments)
    times = race(
        {name: job for name, (job, _) in jobs.items()}, arguments.seconds, arguments.device
    )
    header(
        "Width {width}, {size} px, {precision}".format_map(shared(arguments)),
        "Step",
        "Against wqgan",
        "Weights",
    )
    for name, (_, networks) in jobs.items():
        weights = sum(p.numel() for p in networks.parameters() if p.requires_grad)
        row(name, duration(times[name]), f"{times[name] / times['wqgan']:.2f}", f"{weights:,}")


if __name__ == "__main__":
    main()
