"""`qwd duality`."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..terminal import plain
from .common import Json


def duality(
    problem: Annotated[
        Path | None,
        typer.Argument(metavar="[PROBLEM]", help="A JSON or .npz file with the keys A, b and C."),
    ] = None,
    exact: Annotated[
        bool, typer.Option("--exact", help="Prove everything in rationals, with no tolerance.")
    ] = False,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw the gap to this .png, .svg or .pdf file."),
    ] = None,
    reference: Annotated[
        str | None,
        typer.Option(metavar="cvxpy|pot", help="Also solve the primal with this library."),
    ] = None,
    random: Annotated[
        int | None,
        typer.Option(metavar="N", help="Survey the gap on N random programs of each family."),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The seed of --random.")] = 0,
    as_json: Json = False,
) -> None:
    """Check duality for a quaternion linear program.

    Solves min |C'G| subject to AG = b, G >= 0, the paper's dual and the corrected dual, and says
    why they agree or differ. With no PROBLEM, tests each statement of the paper.

    \b
    A problem file, with each quaternion as [real, i, j, k]:
      {"A": [[1, -1]], "b": [[0, 1, "-1/3", 0]], "C": [1, 1]}
    """
    from .. import qlp
    from . import duality_output as output

    if random is not None and (problem or exact or plot or reference):
        raise InputError("--random makes its own programs. It goes only with --seed and --json.")
    if reference not in (None, "cvxpy", "pot"):
        raise InputError(f"--reference must be cvxpy or pot, not {reference!r}.")
    if random is not None:
        output.print_survey(qlp.survey(random, seed=seed), seed, as_json)
        return
    if problem is None and reference:
        raise InputError("--reference needs a PROBLEM file.")
    if plot:
        from ..qlp.plot import check_plot_path

        check_plot_path(plot)
    if problem is None:
        from ..qlp.statements import POSITIVE_GAP

        output.print_statements(qlp.check_statements(), as_json)
        program, report = qlp.QLP(**POSITIVE_GAP), None
    else:
        program = qlp.load_problem(problem)
        references = {reference: program.solve(reference).value} if reference else {}  # type: ignore[arg-type]
        report = qlp.check_duality(program, exact=exact or None)
        alternative = None if report.solution.feasible else program.farkas(exact=exact or None)
        output.print_report(program, report, alternative, references, as_json)
    if plot:
        qlp.plot_duality(program, plot, report)
        typer.echo(f"Drew {plain(plot)}", err=True)
