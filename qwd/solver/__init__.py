"""Exact, certified optimal transport between vectors or on a cost matrix."""

from .costs.projections import cosine_basis
from .resources import Resources
from .result import Transport
from .solve import (
    check_method,
    check_power,
    distances_between,
    least_cost,
    nearest,
    pairwise_distances,
    transport_from_costs,
    transport_points,
)

__all__ = [
    "Resources",
    "Transport",
    "check_method",
    "check_power",
    "cosine_basis",
    "distances_between",
    "least_cost",
    "nearest",
    "pairwise_distances",
    "transport_from_costs",
    "transport_points",
]
