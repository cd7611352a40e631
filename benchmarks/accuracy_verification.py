"""Verification across sessions, in noise, and open-set identification."""

import pandas as pd
from protocols import decoded, far_field, verification_protocol
from sklearn.pipeline import make_pipeline

from sklspk import (
    CosineScorer,
    GMMUBMVerifier,
    IVectorExtractor,
    MFCCFeaturizer,
    MulticonditionClassifier,
    PLDAScorer,
    ScoreCalibrator,
    ScoreFusion,
    ScoreNormalizer,
    enroll,
    score_speakers,
)
from sklspk.metrics import cllr, equal_error_rate, min_cllr, min_dcf


def gmm_ubm():
    return make_pipeline(MFCCFeaturizer(n_jobs=-1), GMMUBMVerifier(n_jobs=-1))


def ivectors(back_end=None):
    front = MFCCFeaturizer(n_jobs=-1), IVectorExtractor(n_jobs=-1)
    return make_pipeline(*front, back_end or PLDAScorer())


def trained_gallery(model):
    background, enrollment, _ = verification_protocol()
    return enroll(model.fit(background.data, background.target), enrollment.data, enrollment.target)


def trials(gallery, X=None):
    """Labels and scores of every enrolled speaker against every test piece."""
    test = verification_protocol()[2]
    scores = score_speakers(gallery, test.data if X is None else X)
    return test.target[:, None] == gallery.classes_, scores


def eer(gallery, X=None) -> float:
    return 100 * equal_error_rate(*trials(gallery, X))


def verification() -> pd.DataFrame:
    """Clean speech of verify.csv; EER in %, minDCF at a prior of 0.01."""
    models = {
        "GMM-UBM": gmm_ubm(),
        "i-vector, PLDA": ivectors(),
        "i-vector, cosine": ivectors(CosineScorer()),
        "i-vector, PLDA, adaptive S-norm": ivectors(ScoreNormalizer()),
        "GMM-UBM, calibrated": ScoreCalibrator(gmm_ubm()),
        "i-vector, PLDA, calibrated": ScoreCalibrator(ivectors()),
        "Fusion of both": ScoreFusion([("gmm", gmm_ubm()), ("ivector", ivectors())]),
    }
    rows = {}
    for name, model in models.items():
        scored = trials(trained_gallery(model))
        rows[name] = {"EER": 100 * equal_error_rate(*scored), "minDCF": min_dcf(*scored)}
        if hasattr(model, "coef_"):
            rows[name] |= {"Cllr": cllr(*scored), "min Cllr": min_cllr(*scored)}
    return pd.DataFrame(rows).T


def multicondition() -> pd.DataFrame:
    """EER in % of i-vectors with PLDA, by multicondition training."""
    far = decoded(far_field("test").fit_transform(verification_protocol()[2].data))

    def trained_on_copies(**params):
        return MulticonditionClassifier(ivectors(), far_field("train"), random_state=0, **params)

    models = {
        "none": ivectors(),
        "partial": trained_on_copies(from_step="pldascorer"),
        "full": trained_on_copies(),
        "full, at a fixed size": trained_on_copies(n_copies=1, keep_clean=False),
    }
    galleries = ((name, trained_gallery(model)) for name, model in models.items())
    return pd.DataFrame({n: {"clean": eer(g), "far-field": eer(g, far)} for n, g in galleries}).T
