"""I-vectors, PLDA and detection metrics, beside their peers."""

import tempfile
from pathlib import Path

import kaldi
import numpy as np
import pandas as pd
from protocols import load_protocol
from timing import best_time, peak_megabytes, report, speech_clips

from sklspk import IVectorExtractor, MFCCFeaturizer, PLDAScorer, ScoreNormalizer
from sklspk.metrics import equal_error_rate, min_dcf
from sklspk.model_selection import score_trials


def speaker_vectors(n_speakers: int, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    y = np.sort(np.r_[:n_speakers, rng.integers(n_speakers, size=n_rows - n_speakers)])
    X = rng.normal(size=(n_speakers, 200))[y] * np.linspace(1, 0.1, 200)
    return (X + rng.normal(size=X.shape)).astype(np.float32), y


def ivectors() -> None:
    frames = MFCCFeaturizer().fit_transform(speech_clips()[:500])
    ours = IVectorExtractor(512, 400, max_iter=1).fit(frames)
    extraction = best_time(lambda: ours.transform(frames)) / 500
    none, three = (
        best_time(lambda n=n: ours.set_params(max_iter=n).fit(frames), 1) for n in (0, 3)
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        kaldi.write_archive(folder / "feats", frames)
        kaldi.write_gmm(folder / "diag", ours.ubm_)
        kaldi.run(folder, "gmm-global-to-fgmm diag full")
        kaldi.run(folder, "ivector-extractor-init --ivector-dim=400 --use-weights=false full 0.ie")
        posteriors = kaldi.run(folder, "gmm-global-get-post --n=20 diag ark:feats ark:post")
        one_pass = kaldi.run(
            folder,
            "ivector-extractor-acc-stats --num-threads=1 --compute-auxf=false "
            "--update-variances=false 0.ie ark:feats ark:post acc",
        ) + kaldi.run(folder, "ivector-extractor-est --num-threads=1 0.ie acc 1.ie")
        (folder / "none").touch()
        extract = "ivector-extract --compute-objf-change=false 1.ie ark:{} ark:post ark:out"
        loading = kaldi.run(folder, "ivector-extract 1.ie ark:none ark:post ark:out", check=False)
        theirs = (posteriors + kaldi.run(folder, extract.format("feats")) - loading) / 500
    report("I-vector of a clip, 512 x 60, rank 400", extraction, "Kaldi", theirs, 8)
    report("Total-variability EM pass, 500 clips", (three - none) / 3, "Kaldi", one_pass, 10)


def plda() -> None:
    X, y = speaker_vectors(500, 10_000)
    ours = PLDAScorer(center=False, whiten=False, length_norm=False, shrinkage=0, tol=0)
    fit_time = best_time(lambda: ours.fit(X, y))
    default_time = best_time(lambda: PLDAScorer().fit(X, y))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        kaldi.write_archive(folder / "vectors", X)
        kaldi.write_archive(folder / "models", ours.speakers_["means"])
        kaldi.write_plda(folder / "ours", ours)
        rows = (" ".join(f"u{row:06}" for row in np.flatnonzero(y == k)) for k in range(500))
        (folder / "spk2utt").write_text("".join(f"s{k} {row}\n" for k, row in enumerate(rows)))
        (folder / "counts").write_text(
            "".join(f"u{k:06} {n}\n" for k, n in enumerate(np.bincount(y)))
        )
        (folder / "trials").write_text(
            "".join(f"u{k:06} u{t:06}\n" for t in range(20) for k in range(500))
        )
        theirs = best_time(
            lambda: kaldi.run(folder, "ivector-compute-plda ark:spk2utt ark:vectors kaldi")
        )
        scoring = (
            "ivector-plda-scoring --normalize-length=false --num-utts=ark:counts {} "
            "ark:models ark:vectors trials scores"
        )
        gaps = []
        for model in ("ours", "kaldi"):
            kaldi.run(folder, scoring.format(model))
            scores = np.loadtxt(folder / "scores", usecols=2)
            gaps.append(np.abs(scores - ours.score_speakers(X[:20]).ravel()).max())
    note = (
        f"with default preprocessing {1e3 * default_time:.0f} ms; scores differ by at most "
        f"{gaps[0]:.1g} on one model, {gaps[1]:.1g} on each one's own"
    )
    report("PLDA fit, 10,000 x 200, 10 passes", fit_time, "Kaldi", theirs, 2, note)

    models, tests = X[:2000], X[2000:4000]
    gallery, psi = ours.enroll(models, np.arange(2000)), ours.psi_
    inverse = np.linalg.inv(ours.transform_)
    total = np.linalg.inv(inverse.T * (1 + psi) @ inverse)
    between = inverse.T * psi @ inverse
    schur = np.linalg.inv(np.linalg.inv(total) - between @ total @ between)
    own, cross = (total - schur) / 2, total @ between @ schur
    constant = np.log((1 + psi) ** 2 / (1 + 2 * psi)).sum() / 2

    def formula() -> np.ndarray:
        a, b = tests - ours.mean_, models - ours.mean_
        return (a @ own * a).sum(1)[:, None] + (b @ own * b).sum(1) + a @ cross @ b.T + constant

    note = f"differ by at most {np.abs(formula() - gallery.score_speakers(tests)).max():.1g}"
    ours_time = best_time(lambda: gallery.score_speakers(tests))
    report("PLDA scores, 2,000 x 2,000", ours_time, "float64 formula", best_time(formula), 2, note)


def eer() -> None:
    from llreval.pav_rocch import PAV, ROCCH
    from scipy.special import logit

    rng = np.random.default_rng(0)
    labels = (rng.random(4_000_000) < 0.1).astype(int)
    scores = rng.normal(size=len(labels)) + 3 * labels

    def ours() -> tuple[float, float]:
        return equal_error_rate(labels, scores), min_dcf(labels, scores)

    def theirs() -> tuple[float, float]:
        hull = ROCCH(PAV(scores, labels))
        return hull.EER(), hull.Bayes_error_rate(logit(0.01)) / 0.01

    note = f"{np.round(ours(), 4)} against {np.round(theirs(), 4)}"
    report(
        "EER and minDCF of 4 million scores", best_time(ours), "llreval", best_time(theirs), 4, note
    )


def memory() -> None:
    background = load_protocol("verify")["background"]

    def train() -> None:
        frames = MFCCFeaturizer(n_jobs=2).fit_transform(background.data)
        PLDAScorer().fit(IVectorExtractor(512, 400).fit_transform(frames), background.target)

    print(f"Training 512 x 60, rank 400, on 4 hours: {peak_megabytes(train):.0f} MB")
    X, y = speaker_vectors(1250, 145_000)
    model = ScoreNormalizer(PLDAScorer()).fit(*speaker_vectors(5000, 20_000))
    pairs = np.random.default_rng(0).integers(len(y), size=(600_000, 2))

    def score() -> None:
        score_trials(model, pd.DataFrame(pairs, columns=["enroll", "test"]), pd.DataFrame(X))

    print(
        f"600,000 trials over 145,000 vectors, adaptive S-norm with 5,000 in the cohort: "
        f"{peak_megabytes(score):.0f} MB, {best_time(score, 1):.1f} s"
    )
