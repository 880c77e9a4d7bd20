"""An independent check of a certificate. It shares no code with the solver.

By weak duality, a plan with the right marginals and potentials with f[i] + g[j] <= c[i, j] for
all pairs enclose the optimum. This package recomputes the costs and checks exactly that.
"""

from .certificate import fingerprint
from .checks import Verification, verify

__all__ = ["Verification", "fingerprint", "verify"]
