"""Pretrained timm models from the Hugging Face hub, read from safetensors only."""

from collections.abc import Callable
from typing import Any

from ..errors import InputError, require_extra

_SHORT_NAMES = {"dinov2": "vit_small_patch14_dinov2.lvd142m"}


def load_model(name: str, **options: Any) -> tuple[Any, str]:
    """The model with its weights, and its full name. timm's own loader may fall back to pickles."""
    require_extra("gan", f"The model {name}", "timm", "safetensors")
    import difflib

    from huggingface_hub import hf_hub_download

    try:
        import timm
    except RuntimeError as error:
        raise InputError(
            f"timm cannot be imported ({error}). Most likely torch and torchvision are of "
            "different builds, such as CPU and CUDA. Install both from the same source."
        ) from error

    name = _SHORT_NAMES.get(name, name).removeprefix("timm/")
    try:
        settings = timm.get_pretrained_cfg(name, allow_unregistered=False)
    except RuntimeError:
        close = difflib.get_close_matches(name, [*_SHORT_NAMES, *timm.list_pretrained()])
        hint = f"Did you mean {' or '.join(close)}?" if close else "See timm.list_pretrained()."
        raise InputError(f"timm has no model called {name!r}. {hint}") from None
    if settings is None or not settings.hf_hub_id:
        raise InputError(f"timm has no weights for {name}. See timm.list_pretrained().")
    name = f"{settings.architecture}.{settings.tag}" if settings.tag else name
    try:
        file = _fetch(settings.hf_hub_id, hf_hub_download)
    except Exception as error:  # the hub's client raises many kinds, its HTTP library's included
        raise InputError(
            f"Cannot get the safetensors weights of {name} from the Hugging Face hub "
            f"({type(error).__name__}). Connect once, after which they are cached."
        ) from error
    source = {"file": file, "custom_load": False}
    network = timm.create_model(name, pretrained=True, pretrained_cfg_overlay=source, **options)
    return network.eval().requires_grad_(False), name


def _fetch(repository: str, download: Callable[..., str]) -> str:
    """The cached weights if there are any, so that scores stay comparable and work offline."""
    try:
        return download(repository, "model.safetensors", local_files_only=True)
    except FileNotFoundError:
        return download(repository, "model.safetensors")
