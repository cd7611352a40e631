"""Stages that corrupt audio."""

from sklspk.corruption._noise import NoiseAugmenter

__all__ = ["NoiseAugmenter"]
