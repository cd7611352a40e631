"""Stages that clean audio."""

from sklspk.cleaning._enhancer import MultichannelEnhancer
from sklspk.cleaning._silence import SilenceRemover

__all__ = ["MultichannelEnhancer", "SilenceRemover"]
