"""Quaternion linear programs: the primal, its duals, Farkas' lemma and separation."""

from .alternatives import Farkas, farkas
from .convex_sets import Box, Hull, Polyhedron
from .duality import Duality, check_duality
from .kantorovich import Potential, TransportDuals, transport_duals
from .paper_dual import Cut, PaperDual
from .plot import plot_duality
from .primal import Primal
from .problem import QLP
from .problem_file import load_problem
from .random_programs import Survey, survey
from .separation import PrintedSeparation, Projection, printed_separation, project, separate
from .statements import Statement, check_statements

__all__ = [
    "QLP",
    "Box",
    "Cut",
    "Duality",
    "Farkas",
    "Hull",
    "PaperDual",
    "Polyhedron",
    "Potential",
    "Primal",
    "PrintedSeparation",
    "Projection",
    "Statement",
    "Survey",
    "TransportDuals",
    "check_duality",
    "check_statements",
    "farkas",
    "load_problem",
    "plot_duality",
    "printed_separation",
    "project",
    "separate",
    "survey",
    "transport_duals",
]
