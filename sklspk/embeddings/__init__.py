"""Stages from frames to vectors."""

from sklspk.embeddings._ivector import IVectorExtractor
from sklspk.embeddings._supervector import SupervectorExtractor
from sklspk.embeddings._xvector.extractor import XVectorExtractor

__all__ = ["IVectorExtractor", "SupervectorExtractor", "XVectorExtractor"]
