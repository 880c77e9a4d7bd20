"""`qwd duality`."""

from pathlib import Path

import click

from ..errors import InputError
from ..runtime.options import argument, flag, json, option
from ..runtime.terminal import plain


@click.command()
@argument("problem", "[PROBLEM]", "A JSON or .npz file with the keys A, b and C.")
@flag("--exact", "Work in fractions throughout, however long it takes.")
@option("--plot", "FILE", "Draw the gap to this .png, .svg or .pdf file.")
@option("--reference", "cvxpy|pot", "Also solve the primal with this library.")
@option("--random", "N", "Count how many of N random programs have a gap, for several kinds.")
@option("--seed", "N", "The seed of --random.", default=0)
@json
def duality(
    problem: Path | None,
    exact: bool,
    plot: Path | None,
    reference: str | None,
    random: int | None,
    seed: int,
    as_json: bool,
) -> None:
    """Check duality for a quaternion linear program.

    Solves these three programs, and says why their values agree or differ. A and C ≥ 0 are real,
    and b and Γ are quaternion vectors.

    \b
      Primal          min |CᵀΓ| subject to AΓ = b, Γ ≥ 0
      Paper's dual    max |bᵀy| subject to Aᵀy ≤ C, bᵀy ≥ 0, for a real y
      Corrected dual  the same, with its own y for each of b's four parts

    With no PROBLEM, tests each statement of the paper: Jia et al., "A Novel Wasserstein Quaternion
    Generative Adversarial Network for Color Image Generation".

    \b
    A problem file:
      {"A": [[1, -1]], "b": ["1+2i-k/3"], "C": [1, "1/2"]}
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

        check_plot_path(plot, *filter(None, [problem]))
    if problem is None:
        from ..qlp.theorems.statements import POSITIVE_GAP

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
        click.echo(f"Drew {plain(plot)}", err=True)
