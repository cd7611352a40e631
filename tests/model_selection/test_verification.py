from functools import partial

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
    as_audio,
    enroll,
    score_speakers,
)
from sklspk.metrics import equal_error_rate
from sklspk.model_selection import (
    make_robustness_scorer,
    make_verification_scorer,
    robustness_curve,
    score_trials,
)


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


def mean_target(is_target, scores):
    return scores[is_target].mean()


@pytest.mark.parametrize("both", [False, True])
def test_a_condition_reaches_the_enrollment_only_if_asked(model, speech, both):
    X, y, noise = speech.data, speech.target, NoiseAugmenter("white", 0, random_state=0)
    plain, sides = make_verification_scorer(metric=mean_target), {"corrupt_enrollment": both}
    direct = make_verification_scorer(noise, enrollment=noise if both else None, metric=mean_target)
    wrapped = make_robustness_scorer(noise, scoring=plain, **sides)
    expected = robustness_curve(model, X, y, None, scoring=direct)["score"]
    assert len(expected) == 3
    for condition, scoring, column in [
        (noise, plain, "score"),
        (noise, {"mine": plain}, "mine"),
        (noise, [make_verification_scorer(), plain], "mean_target"),
        (None, wrapped, "score"),
        (None, make_robustness_scorer(noise, scoring={"mine": plain}, **sides), "mine"),
    ]:
        table = robustness_curve(model, X, y, condition, scoring=scoring, **sides)
        np.testing.assert_allclose(table[column], expected, rtol=1e-5)
        assert table.attrs["errors"][column] == "mean_target"
        assert not table.attrs["notes"]
    folds = {"cv": GroupKFold(2), "groups": y, "error_score": "raise"}
    searched = (cross_val_score(model, X, y, scoring=one, **folds) for one in (wrapped, direct))
    np.testing.assert_allclose(*searched, rtol=1e-5)


def test_sessions_are_routed_through_a_robustness_scorer(model, speech):
    bare = as_audio([row.samples for row in speech.data], 16000)
    scorer = make_robustness_scorer(None, scoring=make_verification_scorer(metric=mean_target))
    run = partial(cross_val_score, model, y=speech.target, scoring=scorer, cv=GroupKFold(2))
    with sklearn.config_context(enable_metadata_routing=True):
        routed = run(bare, params={"groups": speech.target, "sessions": speech.sessions})
    np.testing.assert_allclose(routed, run(speech.data, groups=speech.target), rtol=1e-5)


@pytest.mark.parametrize(
    ("n_rows", "params", "message"),
    [
        (27, {"scoring": make_verification_scorer()}, "four speakers"),
        (54, {"scoring": ["accuracy", make_verification_scorer()]}, "separate calls"),
        (54, {"corrupt_enrollment": True}, "no other scorer"),
    ],
)
def test_curves_that_cannot_be_drawn(model, speech, n_rows, params, message):
    with pytest.raises(ValueError, match=message):
        robustness_curve(model, speech.data[:n_rows], speech.target[:n_rows], None, **params)
