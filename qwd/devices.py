"""The torch device and number type that a user names."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .errors import InputError

if TYPE_CHECKING:
    import torch


def torch_device(name: str = "auto") -> torch.device:
    """The device called `name`; "auto" is the first of CUDA, MPS and the CPU that is there."""
    import torch

    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present += ["cuda"] * bool(present) + ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    if name == "auto":
        return torch.device(present[0])
    if str(name) not in present:
        raise InputError(f"There is no device {name!r} here. Use auto, {', '.join(present)}.")
    return torch.device(name)


def torch_dtype(precision: str, device: torch.device) -> torch.dtype:
    """The type called `precision`; "auto" is bfloat16 where `device` computes it natively."""
    import torch

    if precision not in ("auto", "float32", "bfloat16"):
        raise InputError(f"precision must be auto, float32 or bfloat16, not {precision!r}.")
    if precision != "auto":
        return torch.bfloat16 if precision == "bfloat16" else torch.float32
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device)[0] >= 8
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32
