"""Stages from frames to vectors."""

from sklspk.embeddings._ivector import IVectorExtractor
from sklspk.embeddings._nuisance import nuisance_axes, without_nuisance
from sklspk.embeddings._supervector import SupervectorExtractor
from sklspk.embeddings._total_variability import BaumWelch, baum_welch, map_offsets
from sklspk.embeddings._xvector.extractor import XVectorExtractor

__all__ = [
    "BaumWelch",
    "IVectorExtractor",
    "SupervectorExtractor",
    "XVectorExtractor",
    "baum_welch",
    "map_offsets",
    "nuisance_axes",
    "without_nuisance",
]
