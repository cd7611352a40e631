import io

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import sklspk
from sklspk import (
    Audio,
    CosineScorer,
    NoiseAugmenter,
    OpenSetCalibrator,
    compare,
    enroll,
    score_speakers,
)
from sklspk.datasets import load_manifest, make_speakers
from sklspk.metrics import cllr, min_cllr
from sklspk.presets import make_recognizer


@pytest.fixture(scope="module")
def network(real_data):
    return real_data / "models/campplus.onnx"


@pytest.fixture(scope="module")
def people(real_data):
    """Two sessions each of six speakers, in two arrays."""
    corpus = load_manifest(real_data / "verify.csv")
    firsts = corpus.frame.drop_duplicates(["speaker", "role"]).sort_values("speaker")
    return [corpus.data[firsts.index[firsts["role"] == role][:6]] for role in ("enroll", "test")]


def test_compare_tells_people_apart_in_either_order(network, people):
    known, questioned = people
    same, other = (compare(known[0], clip, model=network) for clip in questioned[:2])
    assert (same.same_speaker, other.same_speaker) == (True, False)
    assert same.log_likelihood_ratio > 2 > -2 > other.log_likelihood_ratio
    assert 2 < same.speech_seconds[1] <= 3
    turned = compare(questioned[0], known[0], model=network)
    assert turned.log_likelihood_ratio == pytest.approx(same.log_likelihood_ratio, abs=1e-3)


def test_one_clip_of_one_person_will_do(network, people):
    known, questioned = people
    home = make_recognizer(network).fit(known[:1], ["me"])
    silence = Audio(np.zeros(16000), 16000)
    assert home.predict([*questioned, silence]).tolist() == ["me"] + ["unknown"] * 6


def test_compare_knows_when_it_cannot_know(tiny_default, speech):
    voice = speech.data[0]
    hiss, hum = (
        NoiseAugmenter(kind, noise_percent=100).corrupt([voice])[0] for kind in ("white", "tonal")
    )
    for pair in [
        (voice, Audio(np.zeros(8000), 8000)),
        (voice.segment(0.5, 0.6), voice),
        (hiss, hiss),
        (hum, hum),
    ]:
        result = compare(*pair)
        assert not result.same_speaker
        assert result.log_likelihood_ratio == 0


def test_compare_takes_only_calibrated_models(speech):
    plain = make_pipeline(sklspk.MFCCFeaturizer(), sklspk.IVectorExtractor(4), sklspk.PLDAScorer())
    with pytest.raises(ValueError, match="ScoreCalibrator"):
        compare(*speech.data[:2], model=plain.fit(speech.data, speech.target))
    corpus = make_speakers(12, 6, random_state=1)
    model = sklspk.ScoreCalibrator().fit(corpus.data, corpus.target)
    same, other = (compare(speech.data[0], speech.data[i], model=model) for i in (3, 20))
    assert same.log_likelihood_ratio > other.log_likelihood_ratio


def test_speech_is_added_without_the_old_recordings(tiny_default, speech):
    X, y = speech.data[:27], speech.target[:27]
    sklspk.save(make_recognizer().fit(X[::2], y[::2]), file := io.BytesIO())
    grown, whole = (
        enroll(sklspk.load(file), X[1::2], y[1::2], keep=True),
        make_recognizer().fit(X, y),
    )
    assert grown.classes_.tolist() == whole.classes_.tolist()
    np.testing.assert_allclose(
        *(score_speakers(one.estimator_, X) for one in (grown, whole)), atol=1e-5
    )
    np.testing.assert_allclose(grown.enrolled_quality_, whole.enrolled_quality_)


def test_it_can_be_searched(tiny_default, speech):
    search = GridSearchCV(
        make_recognizer(), {"false_accept_rate": [1e-6, 0.9]}, cv=2, error_score="raise"
    )
    strict, lax = search.fit(speech.data[:27], speech.target[:27]).cv_results_["mean_test_score"]
    assert lax >= strict


def test_another_network_is_calibrated_on_the_users_speakers(tiny_onnx, speech):
    with pytest.raises(ValueError, match="Only the default network comes calibrated"):
        make_recognizer(tiny_onnx).fit(speech.data[:9], speech.target[:9])
    model = make_recognizer(tiny_onnx).fit(speech.data, speech.target)
    is_target = speech.target[:, None] == model.classes_
    assert cllr(is_target, model.score_speakers(speech.data)) < 1


def test_anybodys_vectors_stay_calibrated_in_a_closer_domain(vectors):
    cosine = CosineScorer(None, center=False, whiten=False)
    X, y, sessions = vectors(150, size=40)
    model = OpenSetCalibrator(cosine, 0.05, -1).fit(X - 3, y, sessions)
    X, y, sessions = vectors(120, seed=1, size=40)
    X, member = X - 2, y < y[180]
    gallery = model.enroll(X[member & (sessions == 0)], y[member & (sessions == 0)])
    trials = y[sessions > 0, None] == gallery.classes_, gallery.score_speakers(X[sessions > 0])
    assert cllr(*trials) < min_cllr(*trials) + 0.06
    assert np.mean(gallery.predict(X[~member]) != -1) < 0.075
    lone = OpenSetCalibrator(cosine, tuning=model.tuning_).fit(X[:5] - 1, ["one"] * 5)
    assert lone.predict(X[[5, 6]] - 1).tolist() == ["one", "unknown"]
