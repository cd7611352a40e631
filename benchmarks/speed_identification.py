"""Features, mixtures, the union model and noise, beside their peers."""

import copy
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from protocols import load_protocol
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from timing import best_time, correlation, peak_megabytes, report, speech_clips

from sklspk import (
    DiagonalGMM,
    MFCCFeaturizer,
    NoiseAugmenter,
    SubbandFeaturizer,
    UnionGMMClassifier,
)

warnings.simplefilter("ignore", ConvergenceWarning)


def mfcc() -> None:
    import librosa

    clips = speech_clips()[:200]
    batch = np.array([clip.samples for clip in clips])
    ours = MFCCFeaturizer(20, 24, 0, None, log_energy=False, preemphasis=0).fit(clips)

    def theirs() -> np.ndarray:
        mel = librosa.feature.melspectrogram(
            y=batch, sr=16000, n_fft=320, hop_length=160, window="hamming",
            n_mels=24, fmin=20, htk=True, norm=None,
        )  # fmt: skip
        return librosa.feature.mfcc(S=librosa.power_to_db(mel, top_db=None), n_mfcc=20)

    agreement = correlation(np.array(ours.transform(clips))[:, :, 1:], theirs()[:, 1:].mT)
    ours_time, note = best_time(lambda: ours.transform(clips)), f"correlation {agreement:.4f}"
    report("MFCC of 200 clips", ours_time, "librosa", best_time(theirs), 2, note)


def em() -> None:
    frames = np.concatenate(MFCCFeaturizer(deltas=2).fit_transform(speech_clips()))[:200_000]
    start = DiagonalGMM(512, 2, warm_start=True).fit(frames).set_params(max_iter=1)
    peer = GaussianMixture(
        512,
        covariance_type="diag",
        reg_covar=1e-3,
        weights_init=start.weights_,
        means_init=start.means_.astype(np.float32),
        precisions_init=1 / start.variances_.astype(np.float32),
    )

    def ours() -> DiagonalGMM:
        return copy.copy(start).fit(frames)

    def theirs(passes: int) -> float:
        return best_time(lambda: peer.set_params(max_iter=passes, tol=0).fit(frames))

    # scikit-learn's fit ends with an extra E-step, which the difference leaves out.
    one_pass = theirs(2) - theirs(1)
    note = (
        f"{peak_megabytes(ours):.0f} MB; log-likelihood {ours().score(frames):.4f} against "
        f"{peer.score(frames):.4f}"
    )
    report("EM pass, 512 x 60, 200,000 frames", best_time(ours), "scikit-learn", one_pass, 3, note)


def union() -> None:
    frames = SubbandFeaturizer(6).fit_transform(speech_clips())
    ours = UnionGMMClassifier(32, max_corrupted=1.0).fit(frames[:630], np.arange(630))
    mixture = GaussianMixture(32, covariance_type="diag", max_iter=2).fit(np.vstack(frames[:8]))
    peers, tests = [copy.deepcopy(mixture) for _ in range(630)], frames[630:635]
    report(
        "Union scoring of a clip, 630 speakers, every order",
        best_time(lambda: ours.score_speakers(tests)) / len(tests),
        "GaussianMixture.score",
        best_time(lambda: [peer.score(clip) for clip in tests for peer in peers]) / len(tests),
        3,
    )


def noise() -> None:
    from audiomentations import AddGaussianSNR

    clips = speech_clips()[:200]
    arrays = [clip.samples for clip in clips]
    ours, peer = NoiseAugmenter("white", 10), AddGaussianSNR(10, 10, p=1)
    report(
        "White noise on 200 clips",
        best_time(lambda: [row.samples.size for row in ours.corrupt(clips)]),
        "audiomentations",
        best_time(lambda: [peer(array, 16000).size for array in arrays]),
        2,
    )


def two_cores() -> None:
    clips, files = speech_clips(), load_protocol("identify-long")["train"].data
    frames, speakers = SubbandFeaturizer().fit_transform(clips), np.arange(len(clips)) // 8 % 40
    fitted = UnionGMMClassifier(32).fit(frames, speakers)
    noisy = NoiseAugmenter().corrupt(clips * 3)
    square = np.ones((2000, 2000), np.float32)
    works = {
        "Bare matrix products": lambda n: list(
            ThreadPoolExecutor(n).map(square.dot, [square] * 16)
        ),
        "MFCC of arrays": lambda n: MFCCFeaturizer(n_jobs=n).fit_transform(clips * 10),
        "MFCC of files": lambda n: MFCCFeaturizer(n_jobs=n).fit_transform(files[:1000]),
        "Subbands of arrays": lambda n: SubbandFeaturizer(n_jobs=n).fit_transform(clips * 4),
        "Subbands of noisy arrays": lambda n: SubbandFeaturizer(n_jobs=n).fit_transform(noisy),
        "DiagonalGMM.fit": lambda n: DiagonalGMM(512, 8, 0, n_jobs=n).fit(frames),
        "Union fit": lambda n: UnionGMMClassifier(n_jobs=n).fit(frames * 8, np.tile(speakers, 8)),
        "Union scoring": lambda n: fitted.set_params(n_jobs=n).predict(frames),
    }
    for name, work in works.items():
        # In turns, so that a busy spell of the machine does not fall on one side alone.
        turns = [[best_time(partial(work, n), 1) for n in (1, 2)] for _ in range(3)]
        one, two = np.min(turns, axis=0)
        report(f"{name} on two cores", two, "one core", one, 1.7)


def latency() -> None:
    clips = speech_clips()
    model = make_pipeline(SubbandFeaturizer(), UnionGMMClassifier()).fit(
        clips[:320], np.arange(320) // 8
    )
    seconds = best_time(lambda: [model.predict([clip]) for clip in clips[320:360]]) / 40
    report("Identifying one 3 s clip among 40", seconds, "the budget", 0.01, 1)
