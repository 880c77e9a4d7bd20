"""Exact, certified optimal transport between vectors or on a cost matrix. It knows no images."""

from .jit import expect_many_jobs, expect_one_job
from .resources import Resources
from .result import Transport
from .solve import (
    check_method,
    compile_searches,
    distance_on_line,
    is_line,
    least_cost,
    nearest,
    pairwise_distances,
    searches_need_compiling,
    transport_from_costs,
    transport_points,
)

__all__ = [
    "Resources",
    "Transport",
    "check_method",
    "compile_searches",
    "distance_on_line",
    "expect_many_jobs",
    "expect_one_job",
    "is_line",
    "least_cost",
    "nearest",
    "pairwise_distances",
    "searches_need_compiling",
    "transport_from_costs",
    "transport_points",
]
