"""Real, quaternion and parameterised hypercomplex layers: one family, with the algebra passed in.

C real channels hold C/n numbers, component-major: `x.view(B, n, C // n, H, W)`.
"""

from .algebra import QUATERNION, REAL, Algebra, parameterised
from .instance_norm import AdaptiveInstanceNorm, InstanceNorm
from .linear import Conv2d, ConvTranspose2d, Linear
from .norm import BatchNorm

__all__ = [
    "QUATERNION",
    "REAL",
    "AdaptiveInstanceNorm",
    "Algebra",
    "BatchNorm",
    "Conv2d",
    "ConvTranspose2d",
    "InstanceNorm",
    "Linear",
    "parameterised",
]
