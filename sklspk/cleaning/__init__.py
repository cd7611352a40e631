"""Stages that clean audio."""

from sklspk.cleaning._silence import SilenceRemover

__all__ = ["SilenceRemover"]
