import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import VotingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils import get_tags

import sklspk
from sklspk import (
    CosineScorer,
    FrameUnion,
    GMMClassifier,
    GMMUBMVerifier,
    IVectorExtractor,
    MFCCFeaturizer,
    MulticonditionClassifier,
    NoiseAugmenter,
    OpenSetClassifier,
    PLDAScorer,
    ScoreCalibrator,
    ScoreFusion,
    ScoreNormalizer,
    adapt,
    enroll,
    score_speakers,
)
from sklspk.base import BaseRecognizer
from sklspk.datasets import make_speakers
from sklspk.features import with_deltas
from sklspk.metrics import equal_error_rate
from sklspk.model_selection import score_trials
from sklspk.testing import check_stage

WRAPPERS = {
    "normalizer": ScoreNormalizer,
    "calibrator": ScoreCalibrator,
    "fusion": lambda inner: ScoreFusion([("a", inner), ("b", inner)]),
    "open set": OpenSetClassifier,
    "multicondition": lambda inner: MulticonditionClassifier(inner, n_copies=1, speeds=[0.9]),
}


def ivectors():
    return make_pipeline(MFCCFeaturizer(), IVectorExtractor(4, 8), PLDAScorer())


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("frozen", ["whole", "by steps"])
def test_a_frozen_model_is_never_trained_again(wrapper, frozen, speech, monkeypatch):
    other = make_speakers(6, 4, duration=1, random_state=3)
    model = ivectors().fit(other.data, np.char.add("old ", other.target))
    for kind in (IVectorExtractor, PLDAScorer):
        monkeypatch.setattr(kind, "_check_params", lambda self: pytest.fail("trained again"))
    member = FrozenEstimator(model)
    if frozen == "by steps":
        member = make_pipeline(*map(FrozenEstimator, model))
    fitted = WRAPPERS[wrapper](member).fit(speech.data, speech.target)
    assert fitted.classes_.tolist() == sorted(set(speech.target))
    assert (
        np.mean(fitted.classes_[fitted.score_speakers(speech.data).argmax(1)] == speech.target)
        > 0.7
    )
    assert model.classes_[0].startswith("old")


@pytest.mark.parametrize("wrapper", list(WRAPPERS)[:4])
@pytest.mark.parametrize("scorer", [PLDAScorer(), CosineScorer()], ids=repr)
def test_adapt_reaches_through_wrappers(wrapper, scorer, vectors):
    model, (X, y, sessions) = WRAPPERS[wrapper](scorer).fit(*vectors(60)), vectors(40, seed=1)

    def error(model):
        gallery = enroll(model, X[sessions == 0] + 9, y[sessions == 0])
        scores = score_speakers(gallery, X[sessions > 0] + 9)
        return equal_error_rate(y[sessions > 0, None] == gallery.classes_, scores)

    domain = vectors(60, seed=2)[0] + 9
    adapted, alone = (adapt(one, domain, within_share=0.5) for one in (model, model.estimator_))
    np.testing.assert_allclose(adapted.estimator_.center_, domain.mean(axis=0))
    np.testing.assert_allclose(adapted.estimator_.score_speakers(X), alone.score_speakers(X))
    assert error(adapted) < error(alone) + 0.02


def test_a_wrapper_with_nothing_to_adapt_says_so(subbands, speech):
    with pytest.raises(TypeError, match="no adapt"):
        adapt(ScoreNormalizer(GMMUBMVerifier(2)).fit(subbands, speech.target), subbands)


def test_an_interrupted_refit_leaves_no_model(subbands, speech, monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    model = GMMClassifier(2).fit(subbands, speech.target)
    monkeypatch.setattr(GMMClassifier, "_model_speakers", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(subbands, np.char.add("new ", speech.target))
    with pytest.raises(NotFittedError):
        model.predict(subbands)


@pytest.mark.parametrize("n_speakers", [3, 5])
def test_one_against_one_gives_speakers_columns(vectors, n_speakers):
    X, y, _ = vectors(n_speakers)
    pairs, speakers = (SVC(decision_function_shape=shape).fit(X, y) for shape in ("ovo", "ovr"))
    np.testing.assert_allclose(score_speakers(pairs, X), speakers.decision_function(X))


def test_tags_come_from_the_members():
    assert get_tags(ScoreNormalizer(ScoreCalibrator(PLDAScorer()))).input_tags.two_d_array
    assert not get_tags(ScoreNormalizer(ivectors())).input_tags.two_d_array
    assert OpenSetClassifier(make_pipeline("passthrough", GMMClassifier())).input_kind == "frames"


def test_a_dropped_member_takes_its_weight_along(vectors):
    X, y, _ = vectors(4)
    fusion = ScoreFusion([("a", PLDAScorer()), ("b", CosineScorer())], weights=[5, 2])
    scores = fusion.set_params(a="drop").fit(X, y).score_speakers(X)
    np.testing.assert_allclose(scores, 2 * CosineScorer().fit(X, y).score_speakers(X))


def test_a_union_uses_a_members_own_transform(speech):
    class Doubled(MFCCFeaturizer):
        def transform(self, X):
            return [2 * frames for frames in super().transform(X)]

    union = FrameUnion([("plain", MFCCFeaturizer()), ("doubled", Doubled())])
    plain, doubled = np.hsplit(union.fit_transform(speech.data[:1])[0], 2)
    np.testing.assert_allclose(doubled, 2 * plain, atol=1e-4)


def test_trials_pass_a_leading_passthrough(vectors):
    X, y, _ = vectors(4)
    model = make_pipeline("passthrough", PLDAScorer()).fit(X, y)
    expected = enroll(model, X[:1], [0]).decision_function(X[1:2])[0]
    np.testing.assert_allclose(score_trials(model, [(0, 1)], dict(enumerate(X))), expected)


def test_speeds_may_be_an_array(speech):
    model = MulticonditionClassifier(n_copies=1, speeds=np.array([0.9, 1.1]))
    assert len(model.fit(speech.data[:18], speech.target[:18]).classes_) == 2


def test_deltas_of_a_slice(rng):
    frames = rng.normal(size=(30, 8))[::2, 1:5]
    np.testing.assert_array_equal(with_deltas(frames, 2, 2), with_deltas(frames.copy(), 2, 2))


@pytest.mark.filterwarnings("error")
def test_vectors_may_be_a_table_and_the_rest_stand_aside(speech):
    X = pd.Series(speech.data, np.arange(len(speech.data)) + 100)
    model = make_pipeline(NoiseAugmenter(snr_db=40), *ivectors()).set_output(transform="pandas")
    assert list(model.fit(X, speech.target)[:-1].transform(X)) == [
        f"ivectorextractor{i}" for i in range(8)
    ]
    assert ScoreNormalizer(model).fit(X, speech.target).score(X, speech.target) > 0.7
    table = sklspk.WaveletJFK(4).set_output(transform="pandas").fit_transform(X[:2])
    assert isinstance(table, pd.DataFrame)
    assert table.shape == (2, 12)


def test_soft_voting(speech):
    members = [make_pipeline(MFCCFeaturizer(), end) for end in (GMMClassifier(), GMMUBMVerifier())]
    members += [
        ivectors(),
        ScoreCalibrator(),
        make_pipeline(FrameUnion(), sklspk.BayesNetVerifier()),
    ]
    vote = VotingClassifier(list(zip("abcde", members, strict=True)), voting="soft")
    vote.fit(speech.data[::2], speech.target[::2])
    np.testing.assert_allclose(vote.predict_proba(speech.data[:3]).sum(axis=1), 1, atol=1e-5)
    assert vote.score(speech.data[1::2], speech.target[1::2]) > 0.9
    assert not hasattr(CosineScorer(), "predict_proba")


class Opaque(BaseRecognizer):
    input_kind = "audio"

    def __init__(self, estimator=None):
        self.estimator = estimator

    def _around(self, fitted):
        self.estimator_, self.classes_ = fitted, fitted.classes_
        return self

    def fit(self, X, y):
        return self._around(clone(self.estimator).fit(X, y))

    def score_speakers(self, X):
        rows = self._check_input(X, fitting=False)
        return score_speakers(self.estimator_, rows)

    def enroll(self, X, y, *, keep=False):
        return clone(self)._around(enroll(self.estimator_, X, y, keep=keep))

    def unenroll(self, speakers):
        return clone(self)._around(sklspk.unenroll(self.estimator_, speakers))


def test_a_wrapper_outside_the_contract_is_told_its_base_class():
    with pytest.raises(AssertionError, match=r"inside ScoreNormalizer.*BaseWrapper"):
        check_stage(Opaque(ivectors()))
