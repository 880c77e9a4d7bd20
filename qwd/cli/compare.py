"""`qwd compare`: a verdict on one candidate, or a ranking of several."""

from pathlib import Path
from typing import Any

import click

from ..errors import InputError
from ..runtime import options
from ..runtime.commands import print_json
from ..runtime.files import check_output
from ..runtime.options import argument, option
from ..runtime.terminal import plain
from . import SETS
from .cluster import cluster


@click.command(short_help="Score and rank generated images against real ones.", epilog=SETS)
@argument("reference", "REAL", "The set of real images, best held out from training.")
@argument("candidates", "CANDIDATE...", "One or more sets of generated images.", nargs=-1)
@option("--train", "SET", "Also look for copies of this training set.", type=Path)
@option(
    "--features",
    "MODEL",
    "Score with a network: dinov2, or a timm model's name. Needs the gan extra.",
)
@option(
    "--rank-by",
    "WHAT",
    "What the score looks at: shape (edges and layout), colours, patches (fine detail), pixels "
    "or features. Default: shape, or features with --features.",
)
@option("--report", "OUT.html", "Write a page that shows what differs.", type=Path)
@option("--table", "OUT.md", "Write the scores as a .md, .csv or .tex table.", type=Path)
@option("--matches", "OUT.csv", "List the real image matched with each generated one.", type=Path)
@option("--seed", "N", "The seed for shuffling the images.", default=0)
@options.size
@options.reading
@options.resources
@options.json
def compare(
    reference: Path,
    candidates: tuple[Path, ...],
    train: Path | None,
    reading: dict[str, Any],
    scheduler: str | None,
    workers: int | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Score generated images against real ones, and say what is wrong with them.

    A lower score is better, and real images get about 0. Several candidates are ranked. Each also
    gets a verdict: indistinguishable, different or copied. Give at least 500 images a set.
    """
    from ..comparison import rank
    from ..images import check_not_shards
    from ..reporting.terminal import print_comparison, print_ranking

    check_not_shards([reference, *candidates])
    named = {kind: settings.pop(kind) for kind in ("report", "table", "matches")}
    outputs = {kind: path for kind, path in named.items() if path}
    check_outputs(outputs, [reference, *candidates, *filter(None, [train])])
    with cluster(scheduler, workers) as client:
        ranking = rank(reference, candidates, train=train, client=client, **reading, **settings)
    try:
        for kind, path in outputs.items():
            getattr(ranking, f"save_{kind}")(path)
    finally:  # a full disk must not cost the verdict
        if as_json:
            print_json((ranking if len(ranking) > 1 else ranking[0]).to_dict())
        elif len(ranking) > 1:
            print_ranking(ranking)
        else:
            print_comparison(ranking[0])
    for path in [] if as_json else outputs.values():
        print(f"Wrote {plain(path)}")


def check_outputs(outputs: dict[str, Path], inputs: list[Path]) -> None:
    """Refuse, before the long work, outputs that would replace a set or each other."""
    from ..images import looks_like_set
    from ..reporting.tables import table_format

    kinds: dict[Path, str] = {}
    for kind, path in outputs.items():
        check_output(path, *inputs)
        # As in `--report real.npy a.npy b.npy`, where the report's name was forgotten.
        if path.exists() and looks_like_set(path):
            raise InputError(f"{path} is a set or an image. Give the output another name.")
        if (other := kinds.setdefault(path.resolve(), kind)) != kind:
            raise InputError(f"--{other} and --{kind} both name {path}. Give each its own file.")
    if "table" in outputs:
        table_format(outputs["table"])
