"""The paper's comparison of methods, with several seeds."""

from .plan import Plan
from .results import Results
from .running import experiment

__all__ = ["Plan", "Results", "experiment"]
