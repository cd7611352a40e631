"""The best models that we know, as ordinary estimators built from public stages."""

from typing import Any

from sklearn.pipeline import make_pipeline

from sklspk._utils.seeds import RandomState
from sklspk.corruption import NoiseAugmenter, RandomEqualizer, RIRReverberator
from sklspk.embeddings import IVectorExtractor
from sklspk.features import MFCCFeaturizer, SubbandFeaturizer
from sklspk.recognizers import (
    CosineScorer,
    GMMUBMVerifier,
    MulticonditionClassifier,
    PLDAScorer,
    ScoreFusion,
    ScoreNormalizer,
    UnionGMMClassifier,
)

__all__ = ["make_identifier", "make_verifier"]

_SYNTHETIC_NOISES = ("babble", "pink", "brown", "white")


def _noise(noise: Any, low_db: float, high_db: float) -> NoiseAugmenter:
    return NoiseAugmenter(_SYNTHETIC_NOISES if noise is None else noise, (low_db, high_db))


def _near_room() -> RIRReverberator:
    """Stands in for another session: another small room, and another microphone."""
    return RIRReverberator(rt60=(0.1, 0.4), distance=(0.1, 0.7), color_db=4.0)


def _far_room(rir: Any) -> Any:
    if rir is None:
        return RIRReverberator()
    return make_pipeline(RIRReverberator(rir, channel=0), RandomEqualizer(2.0))


def make_identifier(
    noise: Any = None, rir: Any = None, random_state: RandomState = None, *, n_jobs: int | None = -1
) -> MulticonditionClassifier:
    """A closed-set identifier from audio: the union model and i-vectors, trained in noise.

    Fit it on the speakers themselves; some twenty seconds of each are enough.

    Parameters
    ----------
    noise : path or list, optional
        Recordings of the noises to expect. By default synthetic ones.
    rir : path or list, optional
        Measured room responses. By default simulated rooms.
    random_state : int, NumPy generator or None
    n_jobs : int, optional
        All cores by default.
    """
    union = make_pipeline(
        SubbandFeaturizer(deltas=0, n_jobs=n_jobs),
        UnionGMMClassifier(128, stream_floor=0.14, frame_floor=2.0, n_jobs=n_jobs),
    )
    ivectors = make_pipeline(
        MFCCFeaturizer(24, 32, 1, denoise=True, window=0.032, taper="hann", n_jobs=n_jobs),
        IVectorExtractor(32, n_jobs=n_jobs),
        CosineScorer(),
    )
    conditions = [
        ("loud", _noise(noise, -5, 10)),
        ("soft", _noise(noise, 0, 20)),
        ("hiss", NoiseAugmenter(["white", "pink"], (-5, 15))),
        ("colored", make_pipeline(RandomEqualizer(), _noise(noise, -5, 30))),
        ("near", make_pipeline(_near_room(), _noise(noise, 20, 45))),
        ("far", make_pipeline(_far_room(rir), _noise(noise, 5, 40))),
    ]
    fusion = ScoreFusion([("union", union), ("ivectors", ivectors)], weights=[1.0, 0.9])
    return MulticonditionClassifier(fusion, conditions, n_copies=18, random_state=random_state)


def make_verifier(
    noise: Any = None, rir: Any = None, random_state: RandomState = None, *, n_jobs: int | None = -1
) -> MulticonditionClassifier:
    """A verifier from audio: two i-vector systems and a GMM-UBM, trained in rooms and noise.

    Fit it on background speakers, better hundreds, and then ``enroll`` people. Its scores are
    normalised; put ``ScoreCalibrator`` around it for likelihood ratios. Training needs about 0.8 GB
    of memory for each hour of speech. The parameters are those of :func:`make_identifier`.
    """

    def denoised(normalize: str) -> MFCCFeaturizer:
        return MFCCFeaturizer(
            20, 30, 2, normalize, denoise=True, window=0.025, taper="hann", n_jobs=n_jobs
        )

    def ivectors(featurizer: MFCCFeaturizer) -> Any:
        back_end = ScoreNormalizer(PLDAScorer(enrollment="average"))
        return make_pipeline(featurizer, IVectorExtractor(max_iter=1, n_jobs=n_jobs), back_end)

    gmm_ubm = ScoreNormalizer(GMMUBMVerifier(256, n_jobs=n_jobs), max_cohort_rows=500)
    members = [
        ("plain", ivectors(MFCCFeaturizer(n_jobs=n_jobs))),
        ("normalized", ivectors(denoised("meanvar"))),
        ("gmm", make_pipeline(denoised("gain"), gmm_ubm)),
    ]
    conditions = [
        ("near", make_pipeline(_near_room(), _noise(noise, 20, 45))),
        ("simulated", make_pipeline(_far_room(None), _noise(noise, -3, 18))),
        ("far", make_pipeline(_far_room(rir), _noise(noise, -3, 18))),
    ]
    fusion = ScoreFusion(members, weights=[1 / 3] * 3)
    return MulticonditionClassifier(
        fusion, conditions, n_copies=3, speeds=(0.9, 1.1), random_state=random_state
    )
