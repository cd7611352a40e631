import joblib
import numpy as np
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklspk import GMMClassifier, MFCCFeaturizer, NoiseAugmenter, enroll, score_speakers, unenroll


@pytest.fixture(scope="module")
def model(speech):
    inner = make_pipeline(MFCCFeaturizer(deltas=0), "passthrough", GMMClassifier(8))
    return make_pipeline(NoiseAugmenter(snr_db=40, random_state=0), inner).fit(
        speech.data[:27], speech.target[:27]
    )


@pytest.mark.parametrize("wrap", ["plain", "frozen", "search"])
def test_enroll_reaches_through_and_leaves_the_model_alone(model, speech, wrap):
    if wrap == "frozen":
        model = FrozenEstimator(model)
    elif wrap == "search":
        model = GridSearchCV(model, {}, cv=2).fit(speech.data[:27], speech.target[:27])
    before = joblib.hash(model)
    gallery = enroll(model, speech.data[27::2], speech.target[27::2])
    assert gallery.classes_.tolist() == sorted(set(speech.target[27:]))
    assert gallery.score(speech.data[28::2], speech.target[28::2]) > 0.8
    gallery.fit(speech.data[:18], speech.target[:18])
    assert joblib.hash(model) == before


def test_columns_follow_their_speakers(model, speech):
    X = speech.data[:4]
    more = enroll(model, speech.data[27:30], ["a newcomer with a long name"] * 3, keep=True)
    assert more.classes_[0] == "a newcomer with a long name"
    np.testing.assert_allclose(score_speakers(more, X)[:, 1:], score_speakers(model, X), atol=1e-4)
    fewer = unenroll(model, "speaker001")
    np.testing.assert_allclose(
        score_speakers(fewer, X), score_speakers(model, X)[:, ::2], atol=1e-4
    )


def test_mistakes_are_named(model, speech):
    with pytest.raises(ValueError, match="enrolled already"):
        enroll(model, speech.data[:1], speech.target[:1], keep=True)
    with pytest.raises(ValueError, match="strings or all numbers"):
        enroll(model, speech.data[:1], [5], keep=True)
    with pytest.raises(ValueError, match="'nobody' is not enrolled"):
        unenroll(model, ["nobody"])
    with pytest.raises(ValueError, match="no speaker would be left"):
        unenroll(model, model.classes_)


def test_a_stock_classifier_scores_but_cannot_enroll(speech):
    means = FunctionTransformer(lambda rows: np.array([row.mean(axis=0) for row in rows]))
    X, y = speech.data[:18], speech.target[:18]
    model = make_pipeline(MFCCFeaturizer(), means, LogisticRegression()).fit(X, y)
    np.testing.assert_allclose(np.diff(score_speakers(model, X))[:, 0], model.decision_function(X))
    with pytest.raises(TypeError, match="LogisticRegression has no enroll"):
        enroll(model, X, y)
