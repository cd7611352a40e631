"""Fits sklspk/wrappers/campplus_tuning.npz: make_recognizer's thresholds and calibration.

The shipped numbers come from the background speakers of the verification protocol (LibriSpeech,
V. Panayotov, CC BY 4.0), under simulated conditions and the training noises and rooms. They are
regression weights and a table of quantiles, and hold no person's vector.
"""

import argparse
from pathlib import Path

import numpy as np
from _campplus_pool import Clips, pool

from sklspk import CosineScorer, OnnxEmbedder
from sklspk.presets import make_recognizer
from sklspk.wrappers._held_out import Trials, flattened, tuned_range
from sklspk.wrappers._impostors import fit_impostors
from sklspk.wrappers._open_set_calibrator import fit_ratios
from sklspk.wrappers._quality_terms import pooled


def trials_of(enrollments: list[Clips], tests: Clips) -> Trials:
    """Each enrollment is a model with its first clip alone, and with all of them."""
    models = [(one, count) for one in enrollments for count in {1, len(one.speakers)}]
    rows = [one.vectors[:count].reshape(-1, tests.vectors.shape[2]) for one, count in models]
    numbers = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    cosine = CosineScorer(None, center=False, whiten=False, stretch=True).fit(
        np.vstack(rows), numbers
    )
    return Trials(
        cosine.score_speakers(tests.vectors[:, 0])[..., None].astype(float),
        tests.speakers[:, None] == [one.speakers[0] for one, _ in models],
        tests.quality,
        np.vstack([pooled(one.quality[:count], np.zeros(count)) for one, count in models]),
    )


def tuning_of(trials: Trials, n_speakers: int) -> dict[str, np.ndarray]:
    # Real lines keep some bass, and their impostors score as high. So it must count for nothing.
    trials.tests[:, 2] = trials.enrolled[:, 2] = 0
    terms, scores, is_target = flattened([trials], tuned := tuned_range([trials]))
    impostors = fit_impostors(terms[~is_target], scores[~is_target, 0], n_speakers)
    return {
        "range": np.array(tuned),
        "ratios": fit_ratios([trials], tuned, impostors),
        **impostors._asdict(),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the benchmark folder")
    parser.add_argument("--model", help="a file of CAM++; by default it is downloaded")
    parser.add_argument("--cache-dir")
    args = parser.parse_args()
    embedder = OnnxEmbedder(args.model, cache_dir=args.cache_dir, n_jobs=-1)
    copies = [condition for _, condition in make_recognizer().estimator.conditions]
    enrollments, tests = pool(args.data, embedder, copies)
    np.savez(
        Path(__file__).parents[1] / "sklspk/wrappers/campplus_tuning.npz",
        **tuning_of(trials_of(enrollments, tests), len({one.speakers[0] for one in enrollments})),
    )
