"""Figure 1 of "Hypercomplex Image-to-Image Translation": how a layer's initial weights spread.

RandInteger gives a PH layer the spread of a real one. Xavier's rule on both factors collapses it.
"""

import torch
from matplotlib.figure import Figure

from qgan_demo.layers import QUATERNION, REAL, Conv2d, parameterised

algebras = {
    "real": REAL,
    "quaternion": QUATERNION,
    "PH, RandInteger": parameterised(4),
    "PH, Xavier": parameterised(4, init="xavier"),
}
figure = Figure((6, 3), layout="constrained")
axes = figure.subplots()
for name, algebra in algebras.items():
    layer = Conv2d(128, 128, 3, algebra=algebra, rng=torch.Generator().manual_seed(0))
    weights = layer.assemble().detach().flatten()
    print(f"{name:16} variance {weights.var():.2e}")
    axes.hist(weights.numpy(), 121, range=(-0.15, 0.15), density=True, histtype="step", label=name)
axes.set(xlabel="initial weight", ylabel="density", yscale="log")
figure.legend(loc="outside upper center", ncols=4, frameon=False)
figure.savefig("initial-weights.png", dpi=100)
