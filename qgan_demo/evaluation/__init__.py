"""Scoring generated images and translations."""

from .judge import Evaluation, Judge
from .runs import evaluate
from .translations import TranslationEvaluation

__all__ = ["Evaluation", "Judge", "TranslationEvaluation", "evaluate"]
