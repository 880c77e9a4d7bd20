"""`qgan train`."""

import sys
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from qwd.cli.common import Json, Layout, SkipUnreadable, ValueRange, print_json
from qwd.errors import InputError
from qwd.terminal import plain

from ..training.config import Config, preset_settings
from .options import (
    CudaGraph,
    Data,
    Device,
    given,
    option,
    reading,
    require_torch,
    resumable,
    unused_folder,
)

_COLUMNS = {
    "step": ("step", ",d"),
    "seconds": ("seconds", ".0f"),
    "exact": ("exact QWD", ".3f"),
    "debiased": ("debiased", ".3f"),
    "rescaled_bound": ("critic bound", ".3f"),
    "source_debiased": ("of sources", ".3f"),
    "layout": ("layout kept", ".0%"),
}


def train(
    data: Data = None,
    out: Annotated[Path | None, option("Run folder. Default: a new one in runs/.", "RUN")] = None,
    method: Annotated[
        str | None,
        option("Default: wqgan, the paper's Algorithm 1.", "wqgan|wgan|qgan|gan|ddpm|stargan"),
    ] = None,
    preset: Annotated[
        str | None, option("The paper's scale, or a faster recipe.", "default|paper|best")
    ] = None,
    steps: Annotated[int | None, option("Generator updates. Default: 1000.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue the run in --out.")] = False,
    size: Annotated[int | None, option("Crop and resize to 32 or 64; stargan: to 256.")] = None,
    lipschitz: Annotated[
        str | None, option("The critic's constraint.", "clip|penalty|spectral|pairwise")
    ] = None,
    width: Annotated[int | None, option("Real channels next to the image. Default: 32.")] = None,
    latent: Annotated[int | None, option("Length of the noise. Default: 128.")] = None,
    batch: Annotated[int | None, option("Images in a batch. Default: 64.")] = None,
    clip: Annotated[float | None, option("Limit of the weights. Default: 0.01.", "X")] = None,
    critic_steps: Annotated[int | None, option("Critic updates in a step. Default: 5.")] = None,
    critic_norm: Annotated[bool | None, typer.Option(help="Batch norm in the critic.")] = None,
    smooth: Annotated[bool | None, typer.Option(help="Kernels without checkerboard.")] = None,
    optimizer: Annotated[str | None, option("Default: the method's.", "rmsprop|adam|muon")] = None,
    learning_rate: Annotated[float | None, option("Default: 0.0002.", "X")] = None,
    critic_rate: Annotated[float | None, option("The critic's, as a multiple of it.", "X")] = None,
    momentum: Annotated[float | None, option("Of Adam or Muon.", "X")] = None,
    decay: Annotated[float | None, option("Share of the run in which rates fall.", "X")] = None,
    average: Annotated[float | None, option("Decay of the weights' average; 0: none.", "X")] = None,
    augment: Annotated[bool | None, typer.Option(help="Vary what the critic sees.")] = None,
    guide: Annotated[float | None, option("Weight of the debiased QWD in the loss.", "X")] = None,
    sampling_steps: Annotated[int | None, option("Denoising steps of ddpm. Default: 50.")] = None,
    domains: Annotated[str | None, option("stargan: only these folders of DATA.", "A,B")] = None,
    algebra: Annotated[
        str | None, option("stargan's numbers. Default: quaternion.", "real|quaternion|ph3|ph4")
    ] = None,
    widest: Annotated[int | None, option("stargan: the most channels of any level.")] = None,
    depth: Annotated[int | None, option("stargan: halvings in the generator.")] = None,
    hin: Annotated[bool | None, typer.Option(help="stargan: hypercomplex instance norm.")] = None,
    init: Annotated[str | None, option("stargan: of PH layers.", "randinteger|xavier")] = None,
    diversity: Annotated[float | None, option("stargan: first weight of that loss.", "X")] = None,
    cycle: Annotated[float | None, option("stargan: weight of the cycle loss.", "X")] = None,
    r1: Annotated[float | None, option("stargan: weight of the R1 penalty.", "X")] = None,
    check_every: Annotated[int | None, option("Steps between checks and checkpoints.")] = None,
    seed: Annotated[int | None, option("Default: 0.")] = None,
    precision: Annotated[
        str | None, option("Default: bfloat16 where it is native.", "auto|float32|bfloat16")
    ] = None,
    device: Device = "auto",
    cuda_graph: CudaGraph = False,
    skip_unreadable: SkipUnreadable = False,
    value_range: ValueRange = None,
    layout: Layout = None,
    json: Json = False,
) -> None:
    """Train a generator or a translator, and measure it against held-out images as it learns."""
    arguments = locals()
    settings = given({field.name: arguments[field.name] for field in fields(Config)})
    if domains is not None:
        settings["domains"] = tuple(sorted({name.strip() for name in domains.split(",")} - {""}))
    require_torch("train")
    from ..training.run import DivergenceError, Run

    if resume:
        if out is None:
            raise InputError("Say which run to resume, with --out RUN.")
        config = Run.open(out).config
        repeated = preset_settings(preset, config.method, settings) if preset else {}
        _check_unchanged(config, repeated | settings)
    else:
        config = Config.of(**settings, **given({"preset": preset}))
    folder = out or unused_folder(config.method)
    options: dict[str, Any] = {
        "reading": reading(skip_unreadable, value_range, layout),
        "device": device,
        "cuda_graph": cuda_graph,
        "watch": None if json else _Table(folder),
    }
    try:
        with resumable("train", folder, "config.json"):
            from ..training import loop

            if resume:
                run = loop.resume(folder, data, steps=steps, **options)
            else:
                run = loop.train(data, folder, config, **options)
    except DivergenceError as error:
        print(f"Error: {plain(error)}", file=sys.stderr)
        raise typer.Exit(1) from None
    if json:
        print_json({"run": str(run.path), **run.log()[-1]})
    else:
        print(f"\nSamples: {plain(run.grid(run.config.steps))}\nCurves:  {plain(run.curves)}")


def _check_unchanged(config: Config, settings: dict[str, Any]) -> None:
    """The first command line may be repeated with --resume, but not altered."""
    for name, value in settings.items():
        if name != "steps" and getattr(config, name) != value:
            raise InputError(
                f"The run was started with {name} {getattr(config, name)}, not {value}. "
                "Only --steps can change on resuming."
            )


class _Table:
    """Prints a row for each check, after a heading."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._started = folder, False

    def __call__(self, record: dict[str, Any]) -> None:
        columns = {key: column for key, column in _COLUMNS.items() if key in record}
        if not self._started:
            from ..training.run import Run

            run, self._started = Run.open(self._folder), True
            config, origin = run.config, run.origin
            source = origin.path or "the built-in house numbers"
            note = f" ({origin.note})" if origin.note else ""
            print(plain(f"Training {config.method} for {config.steps:,} steps in {run.path}"))
            print(plain(f"{origin.count:,} images from {source}, at {config.size} px{note}"))
            if origin.domains:
                counts = (f"{name} ({count:,})" for name, count in origin.domains.items())
                print(plain(f"Domains: {', '.join(counts)}"))
            print("\n" + "".join(f"{title:>14}" for title, _ in columns.values()))
        print("".join(f"{record[key]:>14{form}}" for key, (_, form) in columns.items()), flush=True)
