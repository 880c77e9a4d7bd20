"""`qgan experiment`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from qwd.cli.common import Json, Layout, SkipUnreadable, ValueRange, print_json
from qwd.errors import InputError
from qwd.terminal import plain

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


def experiment(
    data: Data = None,
    out: Annotated[Path | None, option("Default: a new folder in runs/.", "FOLDER")] = None,
    preset: Annotated[
        str | None, option("For a CPU (the default), or at the paper's scale.", "quick|paper")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Continue the work in --out.")] = False,
    methods: Annotated[
        str | None, option("Default: wqgan,wgan,qgan,gan,ddpm. There is also best.", "A,B")
    ] = None,
    seeds: Annotated[int | None, option("Runs of each method. Default: 3.")] = None,
    steps: Annotated[int | None, option("Steps of each run.")] = None,
    evaluate_every: Annotated[int | None, option("Steps between FID scores.")] = None,
    size: Annotated[int | None, option("Crop and resize to this. Default: 32.", "32|64")] = None,
    width: Annotated[int | None, option("Real channels next to the image.")] = None,
    count: Annotated[int | None, option("Generated images in each score.")] = None,
    real_count: Annotated[int | None, option("Real images in each score.")] = None,
    sampling_steps: Annotated[int | None, option("Denoising steps of ddpm.")] = None,
    features: Annotated[str | None, option("The timm model that gives features.", "NAME")] = None,
    device: Device = "auto",
    cuda_graph: CudaGraph = False,
    skip_unreadable: SkipUnreadable = False,
    value_range: ValueRange = None,
    layout: Layout = None,
    json: Json = False,
) -> None:
    """Rerun the paper's comparison of five methods, with several seeds."""
    arguments = locals()
    require_torch("experiment", "timm")
    if resume and out is None:
        raise InputError("Say which experiment to resume, with --out FOLDER.")
    names = "preset seeds steps evaluate_every size width count real_count sampling_steps features"
    settings = given({name: arguments[name] for name in names.split()})
    if methods is not None:
        settings["methods"] = methods.replace(",", " ").split()
    folder = out or unused_folder("experiment")
    with resumable("experiment", folder, "experiment.json"):
        from .. import experiments

        results = experiments.experiment(
            data,
            folder,
            resume=resume,
            reading=reading(skip_unreadable, value_range, layout),
            device=device,
            cuda_graph=cuda_graph,
            watch=None if json else _print_score,
            **settings,
        )
    if json:
        print_json({"out": str(folder), **results.as_dict()})
    else:
        print(f"\n{results.table()}\n\nThe table, the figures and all runs are in {plain(folder)}")


def _print_score(record: dict[str, Any]) -> None:
    line = "{method:6} seed {seed}  step {step:>6,}  FID {fid:6.1f}  IS {inception_score:.2f}"
    print(line.format_map(record), flush=True)
