"""Hypercomplex GANs: WQGAN, with a critic checked against the exact distance, and StarGANv2."""

from typing import Any

import lazy_loader

from qwd.errors import require_extra

# The public names are listed in __init__.pyi; torch loads on their first use.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    try:
        return _load(name)
    except ModuleNotFoundError:
        require_extra("gan", f"qgan_demo.{name}", "torch", "safetensors")
        raise
