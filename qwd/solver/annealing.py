"""Column potentials from Sinkhorn iterations on a whole cost matrix, as a head start.

The estimate only decides how soon the exact solve ends, never its result.
"""

import numpy as np

from .jit import interpreting, kernel, reordered

_STAGES, _ITERATIONS = 7, 12
_FIRST_TEMPERATURE = 0.15  # as a share of the typical reduced cost
_LEAST_WEIGHT = np.float32(1e-6)  # its square is still far from the slow denormal numbers


@np.errstate(all="ignore")
def annealed(costs: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Potentials for the masses `a` and `b`, or zeros if the costs are beyond float32."""
    weights = np.empty(costs.shape, np.float32)
    np.subtract(costs, costs.min(axis=1, keepdims=True), out=weights)
    g = weights.min(axis=0)
    weights -= g
    sample = np.sort(weights.ravel()[:: costs.size // 1000 | 1])  # np.median would load numpy.ma
    temperature = _FIRST_TEMPERATURE * sample[len(sample) // 2]
    weights *= -1 / temperature
    np.exp(np.maximum(weights, -25, out=weights), out=weights)

    a, b = ((masses / masses.sum()).astype(np.float32) for masses in (a, b))
    g, u, received = g.astype(float), np.empty_like(a), np.empty_like(b)
    for stage in range(1, _STAGES + 1):
        v = b.copy()
        for _ in range(_ITERATIONS):
            _send(weights, a, v, u, received)
            ratio = b / (received * v)
            v *= ratio * np.minimum(np.maximum(ratio, 0.5), 2) ** 0.7  # over-relaxed
        g += temperature * np.log(v / b)
        if stage < _STAGES:
            _halve_temperature(weights, u / a, v / b)
            temperature /= 2
    return g if np.isfinite(g).all() else np.zeros(len(b))


def _send(
    weights: np.ndarray, a: np.ndarray, v: np.ndarray, u: np.ndarray, received: np.ndarray
) -> None:
    """Scale the rows to their masses. BLAS would leave threads spinning, and read twice."""
    if interpreting():
        np.matmul(np.divide(a, weights @ v, out=u), weights, out=received)
    else:
        received.fill(0)
        _send_by_rows(weights, a, v, u, received)


@kernel
@reordered
def _send_by_rows(
    weights: np.ndarray, a: np.ndarray, v: np.ndarray, u: np.ndarray, received: np.ndarray
) -> None:
    for i in range(len(a)):
        line, total = weights[i], np.float32(0)
        for j in range(len(v)):
            total += line[j] * v[j]
        u[i] = share = a[i] / total
        for j in range(len(v)):
            received[j] += share * line[j]


def _halve_temperature(weights: np.ndarray, u: np.ndarray, v: np.ndarray) -> None:
    """Squaring the scaled weights spares a new exponential."""
    step = max(1, (1 << 16) // len(v))  # rows that stay in the cache
    for start in range(0, len(u), step):
        part = weights[start : start + step]
        part *= u[start : start + step, None]
        part *= v
        np.square(np.maximum(part, _LEAST_WEIGHT, out=part), out=part)
