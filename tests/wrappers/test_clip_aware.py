import io
import zipfile

import numpy as np
import pytest
from scipy import stats
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

import sklspk
from sklspk import (
    Audio,
    GMMUBMVerifier,
    MFCCFeaturizer,
    MulticonditionClassifier,
    NoiseAugmenter,
    OpenSetClassifier,
    ScoreCalibrator,
    ScoreNormalizer,
    TelephoneChannel,
)
from sklspk.datasets import make_speakers
from sklspk.metrics import fit_varying_log_ratios
from sklspk.wrappers._impostors import fit_impostors


def small():
    return make_pipeline(MFCCFeaturizer(), GMMUBMVerifier(8))


def test_impostors_follow_a_known_law(rng):
    terms = np.column_stack([np.ones(60_000), rng.random(60_000)])
    scores = 3 + 2 * terms[:, 1] + np.exp(terms[:, 1] - 1) * rng.normal(size=len(terms))
    impostors = fit_impostors(terms, scores, 300)
    for flaw in (0, 1):
        limit = 3 + 2 * flaw + np.exp(flaw - 1) * stats.norm.ppf(0.95 ** (1 / 5))
        z = impostors.standardized(np.array([[limit]]), np.array([[1, flaw]]), np.ones((1, 2)))
        assert z.item() == pytest.approx(impostors.threshold(0.05, 5), abs=0.06)


def test_varying_ratios_are_recovered(rng):
    is_target, flaw = rng.random(60_000) < 0.3, rng.random(60_000)
    true = rng.normal(np.where(is_target, 2, -2), 2)
    terms = np.column_stack([np.ones(len(flaw)), flaw])
    found = fit_varying_log_ratios((true + 3 * flaw) * np.exp(flaw), is_target, terms)
    np.testing.assert_allclose(found, [[0, -1], [0, -3]], atol=0.12)


def test_a_clip_that_cannot_be_judged_is_unknown_and_spares_its_batch(speech):
    home = OpenSetClassifier().fit(speech.data[::2], speech.target[::2])
    bad = [
        Audio(np.zeros(16000), 16000),
        Audio(np.zeros(0), 16000),
        speech.data[0].segment(0, 0.01),
    ]
    assert home.predict([*bad, speech.data[0]]).tolist() == ["unknown"] * 3 + ["speaker000"]
    assert home.predict(bad).tolist() == ["unknown"] * 3


def test_one_person_with_one_clip_will_do(speech):
    home = OpenSetClassifier().fit([speech.data[0]], ["me"])
    assert home.predict(speech.data[:1]).tolist() == ["me"]


@pytest.mark.parametrize("estimator", [None, small()], ids=["household", "trained"])
def test_joining_or_repeating_rows_leaves_the_threshold(estimator):
    speech = make_speakers(6, 4, n_sessions=1, duration=4.5)
    joined = [
        Audio(np.hstack([x.samples for x in own]), 16000) for own in speech.data.reshape(6, 4)
    ]
    forms = [
        (speech.data, speech.target),
        (joined, speech.target[::4]),
        (np.tile(speech.data, 3), np.tile(speech.target, 3)),
    ]
    first, *others = (OpenSetClassifier(estimator).fit(*form).threshold_ for form in forms)
    np.testing.assert_allclose(others, first, rtol=0.2)


def test_a_calibration_follows_the_channel_and_doubts_what_is_not_speech():
    speech, new = make_speakers(18, 6), make_speakers(10, 4, n_sessions=2, random_state=1)
    model = ScoreCalibrator(small()).fit(speech.data, speech.target)
    calls = TelephoneChannel(random_state=0).corrupt(new.data)
    gallery = model.enroll(calls[::2], new.target[::2])
    others = new.target[1::2, None] != gallery.classes_
    assert np.mean(gallery.score_speakers(calls[1::2])[others] > 0) < 0.35
    again = model.enroll(np.tile(calls[::2], 3), np.tile(new.target[::2], 3))
    np.testing.assert_allclose(
        again.score_speakers(calls), gallery.score_speakers(calls), atol=1e-3
    )
    tones = NoiseAugmenter(["tonal", "white"], noise_percent=100, random_state=0).corrupt(
        new.data[:6]
    )
    assert np.abs(gallery.score_speakers(tones)).max() < 0.5


def arrays_of(model):
    sklspk.save(model, file := io.BytesIO())
    archive = zipfile.ZipFile(file)
    return [np.load(archive.open(name)) for name in archive.namelist() if name.endswith(".npy")]


@pytest.mark.parametrize("kind", ["household", "cohort", "speeds", "frozen"])
def test_unenroll_erases_the_name_and_the_frames(kind, speech):
    X, y = speech.data, speech.target
    member = {
        "household": lambda: None,
        "cohort": lambda: ScoreNormalizer(small()),
        "speeds": lambda: MulticonditionClassifier(
            ScoreNormalizer(small()), n_copies=1, speeds=[0.9]
        ),
        "frozen": lambda: FrozenEstimator(ScoreNormalizer(small()).fit(X, y)),
    }[kind]()
    model, theirs = (
        OpenSetClassifier(member).fit(X, y),
        MFCCFeaturizer().fit_transform(X[y == y[0]]),
    )

    def traces(model):
        arrays = arrays_of(model)
        named = any(y[0] in str(array.tolist()) for array in arrays if array.dtype.kind == "U")
        return named, any(
            a.shape == f.shape and np.allclose(a, f, atol=1e-3) for a in arrays for f in theirs
        )

    assert traces(model) == (True, True)
    assert traces(model.unenroll(y[0])) == (False, False)


def test_the_rate_holds_for_scores_that_depend_on_the_gallery():
    speech, new = make_speakers(18, 3), make_speakers(30, 3, random_state=1)
    union = make_pipeline(sklspk.SubbandFeaturizer(), sklspk.UnionGMMClassifier(8))
    model = OpenSetClassifier(union).fit(speech.data, speech.target)
    gallery = model.enroll(new.data[:15], new.target[:15])
    assert np.mean(gallery.predict(new.data[15:]) != "unknown") < 0.15
    assert gallery.score(new.data[:15], new.target[:15]) > 0.7
