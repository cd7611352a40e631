import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklspk import (
    GMMUBMVerifier,
    MFCCFeaturizer,
    NoiseAugmenter,
    PLDAScorer,
    ScoreNormalizer,
    enroll,
    score_speakers,
)
from sklspk.metrics import equal_error_rate
from sklspk.model_selection import make_verification_scorer, score_trials


@pytest.fixture
def model():
    return make_pipeline(MFCCFeaturizer(), GMMUBMVerifier(8))


def test_scorer_enrolls_one_session_and_lone_sessions_are_impostors(vectors):
    model, (X, y, sessions) = PLDAScorer().fit(*vectors(30)[:2]), vectors(9, seed=1)
    sessions[-6:] = 0
    enrolled = (sessions == 0) & (y != y[-1])
    gallery = model.enroll(X[enrolled], y[enrolled])
    error = equal_error_rate(
        y[~enrolled, None] == gallery.classes_, gallery.score_speakers(X[~enrolled])
    )
    assert make_verification_scorer()(model, X, y, sessions=sessions) == -error
    with pytest.raises(ValueError, match="GroupKFold"):
        make_verification_scorer()(gallery, X, y, sessions=sessions)


@pytest.mark.filterwarnings("error")
def test_sessions_reach_the_scorer_by_routing(vectors):
    X, y, sessions = vectors(30)
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(
            PLDAScorer(), {"lda": [1, 8]}, scoring=make_verification_scorer(), cv=GroupKFold(2)
        )
        assert search.fit(X, y, groups=y, sessions=sessions).best_params_ == {"lda": 8}


def test_noise_on_either_side_raises_the_error(model, speech):
    def score(*args, **kwargs):
        scorer = make_verification_scorer(*args, random_state=0, **kwargs)
        folds = {"cv": GroupKFold(2), "groups": speech.target, "error_score": "raise"}
        return cross_val_score(model, speech.data, speech.target, scoring=scorer, **folds).mean()

    noise = NoiseAugmenter("white", -5)
    assert max(score(noise), score(enrollment=noise)) < score()


def test_trials_on_audio_embed_each_recording_once(model, speech, monkeypatch):
    model.fit(speech.data, speech.target)
    data = dict(zip("abcd", speech.data[::9], strict=False))
    full = score_speakers(enroll(model, speech.data[[0, 9, 18]], [0, 1, 1]), speech.data[[27, 0]])
    calls, featurize = [], MFCCFeaturizer._featurize
    monkeypatch.setattr(MFCCFeaturizer, "_featurize", lambda *a: calls.append(1) or featurize(*a))
    pairs = [("bc", "d"), ("a", "a"), ("a", "d")]
    scores = score_trials(model, pairs, data, enrollment={"bc": ["b", "c"]})
    np.testing.assert_allclose(scores, full[[0, 1, 0], [1, 0, 0]], atol=1e-5)
    assert len(calls) == 4
    with pytest.raises(ValueError, match="'zed'"):
        score_trials(model, [("a", "zed")], data)


def test_trials_on_vectors_equal_the_full_matrix(vectors, rng):
    model = make_pipeline(StandardScaler(), ScoreNormalizer()).fit(*vectors(30)[:2])
    X, pairs = vectors(5, seed=1)[0], rng.integers(30, size=(100, 2))
    full = score_speakers(enroll(model, X, 100 + np.arange(30)), X)
    np.testing.assert_allclose(
        score_trials(model, pairs, pd.DataFrame(X)), full[pairs[:, 1], pairs[:, 0]]
    )
