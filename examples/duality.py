"""Where the paper's strong duality fails, where it holds, and how to check either by hand."""

import numpy as np

import qwd
from qwd.qlp import transport_duals

A = np.array([[1, 1, 1], [1, 2, 3]])
b = np.array([[2, 2, 1, 1], [3, 5, 2, 2]])
C = np.array([2, 1, 2])

report = qwd.check_duality(qwd.QLP(A, b, C), exact=True)
print(report.radicals)
print(report.explanation)

# The witnesses are Fractions, so these comparisons have no tolerance.
gamma, y = report.solution.gamma, report.solution.y
assert (A @ gamma == b).all() and (gamma >= 0).all()
assert (C >= y.T @ A).all() and ((b * y).sum(axis=0) == C @ gamma).all()

# Images have real masses, so there is no gap, and one 1-Lipschitz function attains the distance.
first, second, unseen = np.random.default_rng(0).integers(0, 256, (3, 12, 8, 8, 3), dtype=np.uint8)
transport = qwd.QLP.from_measures(first, second)
print(qwd.check_duality(transport).explanation)
duals = transport_duals(transport)
print(f"cost {duals.primal:.6f}, (21) {duals.kantorovich:.6f}, (22) {duals.rubinstein:.6f}")
print("the potential at unseen images:", duals.potential(unseen[:3]).round(3))
