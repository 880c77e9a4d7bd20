"""Quaternion arrays, their componentwise order, and discrete measures on them."""

from .algebra import hamilton_product
from .array import Quaternion
from .measure import Measure, js_divergence, kl_divergence

__all__ = ["Measure", "Quaternion", "hamilton_product", "js_divergence", "kl_divergence"]
