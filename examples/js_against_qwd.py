"""JS is flat where the QWD has a slope, so only the QWD tells a generator which way to move.

The target is a ramp of greens. The other measure is that ramp with an amount θ of red added.
"""

import numpy as np

import qwd
from qwd.quaternion import js_divergence, kl_divergence


def ramp(red):
    return qwd.Measure(qwd.Quaternion.from_rgb([[red, green, 0] for green in np.linspace(0, 1, 8)]))


target = ramp(0)
print(f"{'red':>5}{'KL':>8}{'JS':>8}{'QWD':>8}")
for red in (0, 0.01, 0.25, 0.5, 1):
    model = ramp(red)
    kl, js = kl_divergence(model, target), js_divergence(model, target)
    distance = qwd.distance(model.points, target.points)
    print(f"{red:5.2f}{kl:8.3f}{js:8.3f}{distance:8.3f}")
