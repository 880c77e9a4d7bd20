"""Checks of a result's witnesses from A, b and C alone; with no tolerance if it is exact."""

import numpy as np


def _in_kind(result, *arrays):
    if result.exact:
        return 0, *arrays
    return 1e-8, *(np.asarray(array, dtype=float) for array in arrays)


def assert_primal(solution, A, b, C):
    tolerance, A, b, C = _in_kind(solution, A, b, C)
    for j, (z, y) in enumerate(zip(solution.components, solution.y.T, strict=True)):
        if j in solution.infeasible_components:
            assert (y @ A <= tolerance).all()
            assert y @ b[:, j] > tolerance
        else:
            assert (y @ A <= C + tolerance).all()
            assert abs(y @ b[:, j] - z) <= tolerance
    if solution.feasible:
        assert (solution.gamma >= 0).all()
        assert abs(A @ solution.gamma - b).max() <= tolerance
        assert abs(C @ solution.gamma - solution.components).max() <= tolerance


def assert_paper_dual(paper, A, b, C):
    tolerance, A, b, C = _in_kind(paper, A, b, C)
    assert (paper.y @ A <= C * paper.bounded + tolerance).all()
    assert (paper.y @ b >= -tolerance).all()
    assert abs(paper.y @ b - paper.components).max() <= tolerance
    assert paper.bounded or (paper.y @ b).sum() > tolerance
    for cut in paper.cuts:
        assert min(cut.gamma.min(), cut.mu.min()) >= 0
        assert abs(A @ cut.gamma - b @ (cut.u + cut.mu)).max() <= tolerance
        assert abs(C @ cut.gamma - cut.bound) <= tolerance


def assert_farkas(result, A, b):
    tolerance, A, b = _in_kind(result, A, b)
    assert (result.gamma is None) != (result.y is None)
    if result.feasible:
        assert (result.gamma >= 0).all()
        assert abs(A @ result.gamma - b).max() <= tolerance
        return
    assert (result.y @ A <= tolerance).all()
    assert result.y @ b[:, result.component] > tolerance
    for y, enough in ((result.weak_y, np.any), (result.strict_y, np.all)):
        if y is not None:
            assert (y @ A <= tolerance).all()
            assert (y @ b >= -tolerance).all()
            assert enough(y @ b > tolerance)
