"""Quaternion arrays, measures and linear programs."""

import json
import math
import subprocess
import sys
from functools import partial
from pathlib import Path

import cvxpy as cp
import numpy as np
import ot
import quaternion
import sympy
from scipy import sparse
from scipy.optimize import linprog
from scipy.spatial.distance import jensenshannon
from sympy.solvers import simplex

import qwd
from qwd import qlp
from qwd.quaternion import algebra, js_divergence

from ..duality import by_cvxpy
from . import Case

GAP = Path(__file__).parents[2] / "examples" / "problems" / "gap.json"
LINPROG_SCRIPT = """
import json, sys
import numpy as np
from scipy.optimize import linprog
p = json.load(open(sys.argv[1]))
print(np.linalg.norm([linprog(p["C"], A_eq=p["A"], b_eq=b).fun for b in np.transpose(p["b"])]))
"""


def generator():
    return np.random.default_rng(11)


def products(count, calls, scale):
    factors = generator().normal(size=(2, count * scale, 4))

    def multiply(p, q):
        return [p * q for _ in range(calls)]

    kinds = qwd.Quaternion, quaternion.as_quat_array
    return tuple(partial(multiply, *map(kind, factors)) for kind in kinds)


def moduli(scale):
    q = generator().normal(size=(500_000 * scale, 4))
    return partial(abs, qwd.Quaternion(q)), partial(abs, quaternion.as_quat_array(q))


def matrix_products(scale):
    rng = generator()
    p, q = rng.normal(size=(300 * scale, 300, 4)), rng.normal(size=(300, 300, 4))

    def by_complex_pairs():
        (a, b), (c, d) = (np.moveaxis(x.view(complex), -1, 0).copy() for x in (p, q))
        return np.stack([a @ c - b @ d.conj(), a @ d + b @ c.conj()], axis=-1).view(float)

    return lambda: qwd.Quaternion(p) @ qwd.Quaternion(q), by_complex_pairs


def colours(scale):
    images = generator().integers(0, 256, (500 * scale, 32, 32, 3), dtype=np.uint8)
    return (
        partial(qwd.Quaternion.from_rgb, images),
        lambda: quaternion.from_vector_part(images / 255),
    )


def divergences(scale):
    points = generator().integers(0, 16, (2, 20_000 * scale, 4)) / 15

    def by_scipy():
        atoms, index = np.unique(points.reshape(-1, 4), axis=0, return_inverse=True)
        return jensenshannon(*(np.bincount(i, minlength=len(atoms)) for i in index.reshape(2, -1)))

    return lambda: js_divergence(*map(qwd.Measure, points)), by_scipy


def dense(n, m, scale):
    rng = generator()
    A = rng.normal(size=(n, m * scale))
    return A, A @ rng.random((m * scale, 4)), rng.random(m * scale)


tiny = partial(dense, 5, 10)


def scattered(scale):
    """Four entries a column; rows and columns both grow."""
    rng, n, m = generator(), 100 * scale, 400 * scale
    places = rng.integers(0, n, 4 * m), np.arange(4 * m) // 4
    A = sparse.csc_array((rng.random(4 * m), places), (n, m))
    return A, A @ rng.random((m, 4)), rng.random(m)


def tied(n, m, scale):
    """Zeros and ones, few distinct costs, and a b that few columns make."""
    rng = generator()
    A = (rng.random((n, m * scale)) < 3 / n).astype(int)
    gamma = np.zeros((m * scale, 4), int)
    gamma[:m] = rng.random((m, 4)) < n / m / 4
    return A, A @ gamma, rng.integers(1, 3, m * scale)


def integers(n, m, scale):
    rng = generator()
    A = rng.integers(-9, 10, (n, m * scale))
    return A, A @ rng.integers(0, 9, (m * scale, 4)), rng.integers(1, 99, m * scale)


def infeasible(scale):
    """No part is feasible, and the paper's dual is unbounded."""
    A, b, C = dense(30, 300, scale)
    A[0], b[0] = np.abs(A[0]), -1
    mixing = generator().normal(size=(30, 30))
    return mixing @ A, mixing @ b, C


def by_linprog(A, b, C):
    """Presolve only costs time on these programs."""
    return [linprog(C, A_eq=A, b_eq=part, options={"presolve": False}) for part in b.T]


def solving(make, scale, peer=by_linprog):
    data = make(scale)
    return lambda: qwd.QLP(*data).solve(), partial(peer, *data)


def transporting(scale):
    rng, n = generator(), round(150 * math.sqrt(scale))
    costs, masses = rng.random((n, n)), rng.dirichlet(np.ones(n), size=(2, 4))
    return (
        lambda: qwd.QLP.from_costs(costs, masses[0].T, masses[1].T).solve(),
        lambda: [ot.emd(p, q, costs, log=True) for p, q in zip(*masses, strict=True)],
    )


def checking(make, scale):
    """No library solves the paper's dual. The baseline is told which programs settle it."""
    A, b, C = make(scale)

    def by_replay(cuts):
        by_linprog(A, b, C)
        directions = np.array([cut.u for cut in cuts] or np.eye(4)[:1]).T
        by_linprog(np.hstack([A, -b]), b @ directions, np.append(C, np.zeros(4)))

    def check():
        return qwd.check_duality(qwd.QLP(A, b, C))

    return check, partial(by_replay, check().paper.cuts if scale == 1 else None)


def checking_exactly(scale):
    A, b, C = integers(6, 20, scale)

    def by_sympy():
        rows, costs = sympy.Matrix(np.vstack([A, -A])), sympy.Matrix([C])
        return [simplex.linprog(costs, rows, sympy.Matrix([*part, *-part])) for part in b.T]

    return lambda: qwd.check_duality(qwd.QLP(A, b, C), exact=True), by_sympy


def alternatives(make, scale):
    A, b, C = make(scale)

    def with_certificate():
        for part, result in zip(b.T, by_linprog(A, b, 0 * C), strict=True):
            if not result.success:
                return linprog(-part, A.T, 0 * C, bounds=(-1, 1))
        return None

    return partial(qwd.farkas, A, b), with_certificate


def separating(scale):
    rng = generator()
    points, y = rng.normal(size=(200 * scale, 5, 4)), 2 * rng.normal(size=(5, 4))

    def by_cone_program():
        weights = cp.Variable(len(points), nonneg=True)
        miss = weights @ points.reshape(len(points), -1) - y.ravel()
        return cp.Problem(cp.Minimize(cp.norm(miss)), [cp.sum(weights) == 1]).solve()

    return lambda: qlp.separate(y, qlp.Hull(points)), by_cone_program


def saved(scratch, data):
    path = scratch / "problem.json"
    path.write_text(json.dumps({key: x.tolist() for key, x in zip("AbC", data, strict=True)}))
    return path


def loading(scratch, scale):
    path = saved(scratch, dense(30, 1000, scale))
    return (
        partial(qlp.load_problem, path),
        lambda: [np.array(x) for x in json.loads(path.read_bytes()).values()],
    )


def command(path=None, *options):
    run = partial(subprocess.run, check=True, capture_output=True)
    ours = [Path(sys.executable).with_name("qwd"), "duality", *([path] if path else []), *options]
    return partial(run, ours), partial(run, [sys.executable, "-c", LINPROG_SCRIPT, path or GAP])


def cases(data: Path, scratch: Path):
    algebra.COMPILE_AFTER = 0  # like all rows, these two loops are timed once they have loaded
    yield Case("Hamilton products, 500,000", "numpy-quaternion", partial(products, 500_000, 1))
    yield Case(
        "Hamilton products, 100 of 100", "numpy-quaternion", partial(products, 100, 100), None
    )
    yield Case("Quaternion moduli, 500,000", "numpy-quaternion", moduli)
    yield Case("Quaternion matrix product, 300 x 300", "NumPy, complex pairs", matrix_products)
    yield Case("`from_rgb`, 500 images", "numpy-quaternion", colours)
    yield Case("JS of two measures, 20,000 atoms", "NumPy + SciPy", divergences)
    yield Case("`QLP.solve`, 5 x 10", "cvxpy", partial(solving, tiny, peer=by_cvxpy))
    for name, make in {
        "dense, 50 x 200": partial(dense, 50, 200),
        "wide, 4 x 3,000": partial(dense, 4, 3000),
        "sparse, 100 x 400": scattered,
        "heavy ties, 60 x 600": partial(tied, 60, 600),
        "infeasible, 30 x 300": infeasible,
    }.items():
        yield Case(f"`QLP.solve`, {name}", "SciPy linprog", partial(solving, make))
    yield Case("`QLP.solve`, transport, 150 x 150", "POT", transporting)
    for name, make in {
        "5 x 10": tiny,
        "dense, 30 x 300": partial(dense, 30, 300),
        "heavy ties, 20 x 100": partial(tied, 20, 100),
        "unbounded, 30 x 300": infeasible,
    }.items():
        yield Case(f"`check_duality`, {name}", "linprog, told the cuts", partial(checking, make))
    yield Case("`check_duality`, exact, 6 x 20", "SymPy, primal alone", checking_exactly)
    for name, make in {"feasible": partial(dense, 30, 300), "infeasible": infeasible}.items():
        yield Case(f"`farkas`, {name}, 30 x 300", "SciPy linprog", partial(alternatives, make))
    yield Case("`separate`, hull of 200 points in H⁵", "cvxpy", separating)
    yield Case("`load_problem`, JSON, 30 x 1,000", "json + NumPy", partial(loading, scratch))
    script = "linprog script, primal alone"
    yield Case("`qwd duality gap.json --exact`", script, lambda _: command(GAP, "--exact"), None)
    yield Case(
        "`qwd duality`, file of 20 x 200",
        script,
        lambda scale: command(saved(scratch, dense(20, 200, scale))),
    )
    yield Case("`qwd duality`, 19 statements", f"{script}, gap.json", lambda _: command(), None)
