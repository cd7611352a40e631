"""Recognizers that score vectors."""

from sklspk.scorers._cosine import CosineScorer
from sklspk.scorers._plda import PLDAScorer

__all__ = ["CosineScorer", "PLDAScorer"]
