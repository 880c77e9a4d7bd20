"""`qgan train`."""

from __future__ import annotations

import shlex
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from qwd import InputError
from qwd.runtime.commands import print_json
from qwd.runtime.options import Decorator, flag, json, option, reading, together
from qwd.runtime.terminal import plain

from . import options
from .options import given, require_torch, resumable, score_text, unused_folder

if TYPE_CHECKING:
    from ..training.config import Config
    from ..training.run import Run

_COLUMNS = {
    "step": ("step", ",d"),
    "seconds": ("seconds", ".0f"),
    "score": ("score", ".2f"),
    "source_score": ("of sources", ".2f"),
    "layout": ("layout kept", ".0%"),
    "exact": ("exact QWD", ".3f"),
    "debiased": ("debiased", ".3f"),
    "rescaled_bound": ("critic bound", ".3f"),
}


def _switch(name: str, description: str) -> Decorator:
    return click.option(f"--{name}/--no-{name}", default=None, help=description)


_learning = together(
    option("--width", "N", "Channels next to the image."),
    option("--batch", "N", "Images in a batch."),
    option("--optimizer", "rmsprop|adam|muon", "How the weights are updated."),
    option("--learning-rate", "X", "How far they move at each update."),
    option("--momentum", "X", "Of Adam or Muon."),
    option("--decay", "X", "Last share of the run, in which the rate falls to 0."),
    option("--average", "X", "Sample from weights averaged with this decay; 0: none."),
    option("--check-every", "N", "Steps between checks and checkpoints."),
    option("--seed", "N", "Seed of all random choices."),
    option("--precision", "auto|float32|bfloat16", "auto is bfloat16 where that is native."),
)
_generators = together(
    option("--latent", "N", "GANs, stargan: length of the noise."),
    option("--critic-steps", "N", "GANs: critic updates in a step."),
    _switch("critic-norm", "GANs: batch norm in the critic."),
    _switch("smooth", "GANs: kernels that leave no checkerboard."),
    option("--guide", "X", "GANs: weight of the debiased QWD in the loss."),
    option("--lipschitz", "clip|penalty|spectral|pairwise", "wqgan, wgan: the constraint."),
    click.option("--clip", "limit", type=float, metavar="X", help="wqgan, wgan: largest weight."),
    option("--sampling-steps", "N", "ddpm: denoising steps for an image."),
)
_translator = together(
    option("--domains", "A,B", "stargan: only these folders or labels of DATA."),
    option("--algebra", "real|quaternion|ph3|ph4", "stargan: the numbers of its layers."),
    option("--networks", "paper|projected", "stargan: StarGANv2's, or those of --preset best."),
    option("--widest", "N", "stargan: the most channels of any level."),
    option("--depth", "N", "stargan: halvings of the image in the generator."),
    _switch("hin", "stargan: hypercomplex instance norm."),
    option("--init", "randinteger|xavier", "stargan: first weights of ph layers."),
    _switch("augment", "stargan: vary the training images."),
    option("--diversity", "X", "stargan: first weight of the diversity loss."),
    option("--cycle", "X", "stargan: weight of the cycle loss."),
    option("--r1", "X", "stargan: weight of the R1 penalty."),
)


@click.command(short_help="Train a generator or a translator.")
@options.data
@option("--out", "RUN", "Run folder. Default: a new one in runs/.")
@option("--method", "wqgan|wgan|qgan|gan|ddpm|stargan", "Default: wqgan, the paper's Algorithm 1.")
@option("--preset", "default|paper|best", "The paper's scale, or a better recipe.")
@option("--steps", "N", "Length of the run.")
@option("--size", "N", "Crop and resize to 32 or 64; stargan: up to 256.")
@flag("--resume", "Continue the run in --out.")
@_switch("keep", "Keep every check's checkpoint, for qgan evaluate to rank.")
@options.device
@json
@reading
@_learning
@_generators
@_translator
def train(
    data: Path | None,
    out: Path | None,
    preset: str | None,
    resume: bool,
    domains: str | None,
    limit: float | None,
    as_json: bool,
    **typed: Any,
) -> None:
    """Train a generator or a translator, and measure it against held-out images as it learns.

    The method and the preset choose every setting from --width on, so you seldom need those.
    """
    running = given({name: typed.pop(name) for name in ("keep", "reading", "device")})
    settings = given(typed | {"clip": limit})
    if domains is not None:
        settings["domains"] = tuple(sorted({name.strip() for name in domains.split(",")} - {""}))
    require_torch("train")
    from ..training import loop
    from ..training.config import Config
    from ..training.run import Run

    if resume:
        if out is None:
            raise InputError("Say which run to resume, with --out RUN.")
        config = Run.open(out).config
        _check_unchanged(config, (config.preset(preset, settings) if preset else {}) | settings)
    else:
        config = Config.of(**settings, **given({"preset": preset}))
    folder = out or unused_folder(config.method)
    running["watch"] = None if as_json else _Table(folder)
    try:
        with resumable("train", folder, "config.json"):
            if resume:
                run = loop.resume(folder, data, steps=settings.get("steps"), **running)
            else:
                run = loop.train(data, folder, config, **running)
    except loop.DivergenceError as error:
        print(f"Error: {plain(error)}", file=sys.stderr)
        sys.exit(1)
    except InputError as error:  # the reader advises the name that its option has elsewhere
        raise InputError(str(error).replace("--clip", "--clip-pixels")) from None
    if as_json:
        print_json({"run": str(run.path), **run.log()[-1]})
    else:
        _print_what_was_learnt(run)


# Here --clip is the critic's limit, as in the paper.
next(one for one in train.params if one.name == "clip").opts = ["--clip-pixels"]


def _check_unchanged(config: Config, settings: dict[str, Any]) -> None:
    """The first command line may be repeated with --resume, but not altered."""
    for name, value in settings.items():
        if name != "steps" and (had := getattr(config, name, "unset")) != value:
            raise InputError(
                f"The run was started with {name} {had}, not {value}. "
                "Only --steps and --keep can change on resuming."
            )


def _print_what_was_learnt(run: Run) -> None:
    record = run.log()[-1]
    print(f"\nScore: {score_text(record)}. Real images score about 0.")
    for finding in record.get("findings", ()):
        print(textwrap.fill(plain(finding), 100, initial_indent="- ", subsequent_indent="  "))
    if record.get("exact") and "rescaled_bound" in record:
        rescaled, repaired, zero = (
            record[f"{name}_bound"] / record["exact"]
            for name in ("rescaled", "c_transform", "zero_critic")
        )
        print(
            f"The critic certifies {rescaled:.0%} of the exact QWD to the held-out images.\n"
            f"By c-transform it reaches {repaired:.1%}, and no critic at all {zero:.1%}."
        )
    print(f"\nSamples: {plain(run.grid(record['step']))}\nCurves:  {plain(run.curves)}")
    if run.keep:
        print(f"To rank the checkpoints: qgan evaluate {plain(shlex.quote(str(run.path)))}")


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
            print("\n" + "".join(f"{title:>13}" for title, _ in columns.values()))
        print("".join(f"{record[key]:>13{form}}" for key, (_, form) in columns.items()), flush=True)
