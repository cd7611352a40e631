"""Stages from frames to vectors."""

from sklspk.embeddings._ivector import IVectorExtractor

__all__ = ["IVectorExtractor"]
