"""Gaussian mixtures."""

from sklspk.mixtures._background import FrameStage, fit_background
from sklspk.mixtures._em import FramePool, run_em, without_repeats
from sklspk.mixtures._gmm import DiagonalGMM, check_n_gaussians, resolve_size
from sklspk.mixtures._statistics import Mixture, blocks, collect, linear_form, log_likelihoods
from sklspk.mixtures._top_gaussians import TopGaussians, lay_out_offsets
from sklspk.mixtures._union import (
    UnionModels,
    along_time,
    best_posteriors,
    union_likelihoods,
    union_models,
    without_streams,
)

__all__ = [
    "DiagonalGMM",
    "FramePool",
    "FrameStage",
    "Mixture",
    "TopGaussians",
    "UnionModels",
    "along_time",
    "best_posteriors",
    "blocks",
    "check_n_gaussians",
    "collect",
    "fit_background",
    "lay_out_offsets",
    "linear_form",
    "log_likelihoods",
    "resolve_size",
    "run_em",
    "union_likelihoods",
    "union_models",
    "without_repeats",
    "without_streams",
]
