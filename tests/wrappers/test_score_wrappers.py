import numpy as np
import pytest
import sklearn
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklspk import (
    Audio,
    CosineScorer,
    GMMUBMVerifier,
    MFCCFeaturizer,
    NoiseAugmenter,
    OpenSetClassifier,
    PLDAScorer,
    ScoreCalibrator,
    ScoreFusion,
    ScoreNormalizer,
    score_speakers,
)
from sklspk.datasets import make_speakers
from sklspk.metrics import cllr, min_cllr


@pytest.mark.parametrize("enrolled_from_cohort", [True, False])
@pytest.mark.parametrize("method", ["z", "t", "s", "as"])
def test_normalisation_matches_the_textbook_without_the_target(
    vectors, method, enrolled_from_cohort
):
    (X, y, _), (new, names, _) = vectors(12), vectors(3, seed=1)
    model = ScoreNormalizer(CosineScorer(), method, top_k=4).fit(X, y)
    cohort = model.estimator_
    if not enrolled_from_cohort:
        model = model.enroll(new, names)
    raw = model.estimator_

    def standardised(score, impostors, count):
        kept = np.sort(impostors)[-count:] if method == "as" else impostors
        return (score - kept.mean()) / kept.std()

    test, expected = X[7:8], []
    for column, name in enumerate(raw.classes_):
        score = raw.score_speakers(test)[0, column]
        z = standardised(score, raw.score_speakers(X[y != name])[:, column], 24)
        t = standardised(score, cohort.score_speakers(test)[0, cohort.classes_ != name], 4)
        expected.append({"z": z, "t": t}.get(method, (z + t) / 2))
    np.testing.assert_allclose(model.score_speakers(test)[0], expected)


@pytest.mark.parametrize("method", ["z", "s"])
def test_leniency_follows_the_spread_on_the_cohort_within_bounds(vectors, method):
    (X, y, _), new = vectors(12), vectors(3, seed=1)[0]
    scorer = CosineScorer(None, whiten=False)
    strict, lenient = (
        ScoreNormalizer(scorer, method, leniency=leniency).fit(X, y) for leniency in (0, 2)
    )
    others = y[:, None] != strict.classes_
    usual = np.median(strict.estimator_.score_speakers(X).std(axis=1, where=others))
    tests = np.vstack([new, X.mean(axis=0)])
    spreads = strict.estimator_.score_speakers(tests).std(axis=1)
    expected = -2 * np.log(np.maximum(spreads, 1e-9) / usual).clip(-0.5, 0.5)
    plain, moved = (
        model.enroll(new[:1], ["newcomer"]).score_speakers(tests) for model in (strict, lenient)
    )
    np.testing.assert_allclose((moved - plain).ravel(), expected, atol=1e-6)
    assert expected[-1] == 1


def test_a_given_cohort(vectors):
    X, y, _ = vectors(4)
    for cohort, size in [(vectors(9, 1)[:2], 9), (vectors(9, 1)[0], 54)]:
        assert len(ScoreNormalizer(cohort=cohort).fit(X, y).cohort_.classes_) == size


@pytest.mark.parametrize("wrapper", [ScoreCalibrator(CosineScorer()), ScoreFusion()])
def test_unseen_speakers_are_calibrated_across_sessions(vectors, wrapper):
    X, y, sessions = vectors(150, seed=1)
    gallery = wrapper.fit(*vectors(150)).enroll(X[sessions == 0], y[sessions == 0])
    trials = y[sessions > 0, None] == gallery.classes_, gallery.score_speakers(X[sessions > 0])
    assert cllr(*trials) < min_cllr(*trials) + 0.03


def test_sessions_are_routed_and_missed(vectors):
    X, y, sessions = vectors(20)
    pipeline = make_pipeline(StandardScaler(), ScoreCalibrator())
    with pytest.warns(UserWarning, match="knows no sessions"):
        guessed = pipeline.fit(X, y)[-1].coef_
    with sklearn.config_context(enable_metadata_routing=True):
        assert pipeline.fit(X, y, sessions=sessions)[-1].coef_ != guessed
    with pytest.raises(ValueError, match="several sessions"):
        ScoreCalibrator().fit(X, y, sessions=np.zeros(len(y)))


def test_scores_made_elsewhere(rng):
    is_target = rng.random(40000) < 0.2
    ratios = rng.normal(np.where(is_target, 1, -1)[:, None], 2**0.5, (40000, 2))
    calibrator = ScoreCalibrator().fit_scores(5 * ratios[:, 0] + 3, is_target)
    np.testing.assert_allclose(calibrator.transform_scores([3, 13]), [0, 2], atol=0.06)
    np.testing.assert_allclose(ScoreFusion().fit_scores(ratios, is_target).coef_, 1, atol=0.05)
    assert calibrator.fit_scores([0, 1, 2, 3], [0, 0, 1, 1]).transform_scores(3) < 3
    with pytest.raises(ValueError, match="NaN"):
        calibrator.fit_scores([0, np.nan], [0, 1])


@pytest.mark.parametrize("size", [1, 10, 60])
def test_the_false_accept_rate_holds_as_the_gallery_changes(vectors, size):
    model, rates = OpenSetClassifier(PLDAScorer(), 0.05, -1).fit(*vectors(200)), []
    for seed in range(1, 5):
        gallery = model.enroll(*vectors(size, seed)[:2])
        rates.append(np.mean(gallery.predict(vectors(300, seed=9)[0]) != -1))
    assert 0.03 < np.mean(rates) < 0.07


def test_a_household_knows_its_members_and_no_noise():
    speech = make_speakers(5, 12, n_sessions=1)
    clips = [
        Audio(np.hstack([a.samples for a in rows[:10]]), 16000)
        for rows in speech.data.reshape(5, 12)
    ]
    home = OpenSetClassifier().fit(clips, speech.target[::12])
    assert home.score(speech.data[11::12], speech.target[11::12]) >= 0.6
    assert np.mean(home.predict(make_speakers(40, 1, random_state=1).data) != "unknown") <= 0.1
    noises = NoiseAugmenter(["white", "brown", "tonal"], noise_percent=100, random_state=0)
    assert set(home.predict(noises.corrupt(speech.data[:20]))) == {"unknown"}


def test_given_weights_need_no_sessions(vectors):
    X, y, _ = vectors(3)
    expected = sum(
        w * s.fit(X, y).score_speakers(X) for w, s in [(1, PLDAScorer()), (3, CosineScorer())]
    )
    np.testing.assert_allclose(ScoreFusion(weights=[1, 3]).fit(X, y).score_speakers(X), expected)


@pytest.mark.parametrize(("hours", "decodings"), [(8, 1), (0, 2)])
def test_fusion_decodes_once_unless_the_corpus_is_large(speech, monkeypatch, hours, decodings):
    monkeypatch.setattr("sklspk.base._shared_decoding._MOST_SHARED_HOURS", hours)
    calls = []
    X = [row.map(lambda samples, rate: calls.append(1) or samples) for row in speech.data]
    members = [(f"n{n}", make_pipeline(MFCCFeaturizer(n), GMMUBMVerifier(4))) for n in (5, 9)]
    fusion = ScoreFusion(members, weights=[1, 2]).fit(X, speech.target)
    gallery = fusion.enroll(X, speech.target)
    scores = gallery.score_speakers(X)
    assert len(calls) == 3 * decodings * len(X)
    alone = [score_speakers(member.fit(X, speech.target), X) for _, member in members]
    np.testing.assert_allclose(scores, alone[0] + 2 * alone[1], atol=1e-5)
    assert gallery.estimators_[0][0] is not fusion.estimators_[0][0]
