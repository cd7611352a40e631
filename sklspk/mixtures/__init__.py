"""Gaussian mixtures."""

from sklspk.mixtures._gmm import DiagonalGMM

__all__ = ["DiagonalGMM"]
