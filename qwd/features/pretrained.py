"""Pretrained timm networks, made ready for inference."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..runtime import hub
from ..runtime.devices import full_float32, torch_device, torch_dtype

if TYPE_CHECKING:
    import torch

Features = NDArray[np.float32]

# Architectures whose Fréchet distance was measured to survive bfloat16, and how many of their first
# blocks must stay in float32: rounding there erases the detail of low-contrast images.
_FLOAT32_STEMS = {"inception_v3": 2, "dinov2": 1}
_SIDES = {"dinov2": 224}  # its own 518 px would take seven times as long


@contextmanager
def _safe_after_fork() -> Iterator[None]:
    """Keep a forked worker to one thread: torch would wait forever for its parent's others."""
    import multiprocessing

    import torch

    threads = torch.get_num_threads()
    if multiprocessing.parent_process() is None or multiprocessing.get_start_method() != "fork":
        yield
        return
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


class Pretrained:
    """A timm model made ready for inference."""

    @_safe_after_fork()
    def __init__(self, name: str, where: str, precision: str) -> None:
        import copy

        import torch

        device = torch_device(where)
        stem = _FLOAT32_STEMS.get(name.removeprefix("timm/").split(".")[0])
        if precision == "auto" and not (stem and device.type == "cpu"):
            precision = "float32"
        dtype = torch_dtype(precision, device)
        side = _SIDES.get(name)
        network, full_name = hub.load_model(name, **({"img_size": side} if side else {}))
        self.name = name if side else full_name
        settings = network.pretrained_cfg
        self.size = (side, side) if side else settings["input_size"][1:]
        self.interpolation = settings["interpolation"]
        self.mean, self.std = (
            255 * torch.tensor(settings[key], device=device).view(3, 1, 1)
            for key in ("mean", "std")
        )
        self.classifier = copy.deepcopy(network.get_classifier())
        _fold_norms(network)
        self.device, self.input_dtype = device, dtype
        self.network = network.to(device, memory_format=torch.channels_last)
        if stem:
            self.input_dtype, body = torch.float32, list(network.children())[stem:]
            body[0].register_forward_pre_hook(lambda _, inputs: inputs[0].to(dtype))
            torch.nn.ModuleList(body).to(dtype)
        else:
            network.to(dtype)

    @_safe_after_fork()
    def __call__(self, pixels: NDArray[np.uint8]) -> torch.Tensor:
        import torch

        own_precision = torch.autocast(self.device.type, enabled=False)  # not a training loop's
        with torch.inference_mode(), full_float32(), own_precision:
            x = (torch.from_numpy(pixels).to(self.device).movedim(3, 1) - self.mean) / self.std
            mode = "bicubic" if self.interpolation == "bicubic" else "bilinear"
            x = torch.nn.functional.interpolate(x, self.size, mode=mode, antialias=True)
            x = x.to(self.input_dtype, memory_format=torch.channels_last)
            maps = self.network.forward_features(x)
            return self.network.forward_head(maps, pre_logits=True).float()

    @_safe_after_fork()
    def logits(self, features: Features) -> Features:
        import torch

        if not isinstance(self.classifier, torch.nn.Linear | torch.nn.Conv2d):
            raise InputError(f"{self.name} has no single classifier. Name an ImageNet classifier.")
        weight = self.classifier.weight.flatten(1)
        return torch.nn.functional.linear(
            torch.tensor(features), weight, self.classifier.bias
        ).numpy()


def _fold_norms(network: Any) -> None:
    """Merge the batch norm of each of timm's convolution blocks into the convolution."""
    import torch
    from timm.layers import BatchNormAct2d, ConvNormAct

    for block in list(network.modules()):
        if not isinstance(block, ConvNormAct):
            continue
        if type(block.conv) is torch.nn.Conv2d and type(block.bn) is BatchNormAct2d:
            block.conv = torch.nn.utils.fuse_conv_bn_eval(block.conv, block.bn)
            block.bn = block.bn.act
