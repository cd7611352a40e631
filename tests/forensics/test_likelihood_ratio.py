import pytest
from sklearn.pipeline import make_pipeline

from sklspk import GMMUBMVerifier, MFCCFeaturizer, NoiseAugmenter
from sklspk.datasets import make_speakers
from sklspk.forensics import likelihood_ratio


@pytest.fixture(scope="module")
def case():
    speech = make_speakers(32, 6, n_sessions=2)
    X, y = speech.data, speech.target
    return make_pipeline(MFCCFeaturizer(), GMMUBMVerifier()).fit(X[:60], y[:60]), X, y


def test_evidence_points_the_right_way_within_what_the_population_supports(case):
    model, X, y = case
    same, other = (
        likelihood_ratio(model, trace, X[60:66:2], (X[72:], y[72:])) for trace in (X[60], X[66])
    )
    assert same.likelihood_ratio == pytest.approx(20)
    assert same.limits == (1 / 20, 20)
    assert 0.049 < other.interval[0] <= other.likelihood_ratio <= other.interval[1] < 20
    assert same.min_cllr <= same.cllr < 0.7
    assert len(same.tippett.plot().lines_) == 2


def test_reference_trials_match_the_case(case):
    model, X, y = case
    arguments = model, X[61].segment(0, 1), X[60:64:2], (X[72:], y[72:])
    clean, noisy = (
        likelihood_ratio(*arguments, trace_condition=c)
        for c in (None, NoiseAugmenter("white", -10))
    )
    assert clean.reference_durations == (1, 4)
    assert noisy.cllr > clean.cllr + 0.2


def test_unsound_populations_are_refused(case):
    model, X, y = case
    with pytest.raises(ValueError, match="trained on"):
        likelihood_ratio(model, X[61], X[60], (X, y))
    with pytest.raises(ValueError, match="several known sessions"):
        likelihood_ratio(model, X[61], X[60], (X[72::2], y[72::2]))
