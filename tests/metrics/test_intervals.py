from functools import partial

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from sklspk.metrics import bootstrap_interval, cllr, equal_error_rate, min_dcf, rate_interval


def trials(rng, n_speakers, separation):
    """Ten tests a speaker. Targets deviate by 1.25 and the others by 1, much of it by speaker."""
    tested = np.repeat(np.arange(n_speakers), 10)[:, None]
    is_target = tested == np.arange(n_speakers)
    own, pairs = rng.normal(separation, 1, n_speakers), rng.normal(0, 0.66, (n_speakers,) * 2)
    means = np.where(is_target, own[tested], pairs[tested[:, 0]])
    return is_target, rng.normal(means, 0.75), np.arange(n_speakers), tested


@pytest.mark.parametrize("both_sides", [False, True])
@pytest.mark.parametrize("separation", [3, 5.5])
@pytest.mark.parametrize("metric", [equal_error_rate, min_dcf])
def test_eight_speakers_are_covered(rng, metric, separation, both_sides):
    cuts = np.linspace(0, 8, 2000)
    misses, accepts = stats.norm.cdf(cuts, separation, 1.25), stats.norm.sf(cuts)
    truth = (misses + 99 * accepts if metric is min_dcf else np.maximum(misses, accepts)).min()
    samples = (trials(rng, 8, separation)[: 3 + both_sides] for _ in range(60))
    low, high = np.array([bootstrap_interval(metric, *one, n_resamples=30) for one in samples]).T
    assert np.mean((low <= truth) & (truth <= high)) >= (0.85 if truth > 0.5 else 0.95)
    assert np.median(high) < truth + 0.4


def test_resampling_speakers_is_wider_than_resampling_trials(rng):
    speakers, labels = np.arange(4000) % 20, np.arange(4000) < 2000
    scores = rng.normal(labels * rng.normal(2, 1, 20)[speakers])
    wide, narrow = (
        bootstrap_interval(equal_error_rate, labels, scores, units, n_resamples=200)
        for units in (speakers, np.arange(4000))
    )
    assert wide[0] < narrow[0] < equal_error_rate(labels, scores) < narrow[1] < wide[1]


def d_prime(is_target, scores):
    return (scores[is_target].mean() - scores[~is_target].mean()) / scores[~is_target].std()


@pytest.mark.parametrize(
    "metric", [cllr, roc_auc_score, d_prime, partial(min_dcf, normalize=False)]
)
def test_metrics_on_other_scales(rng, metric):
    is_target, scores, speakers, _ = trials(rng, 20, 3)
    value = metric(is_target.ravel(), scores.ravel())
    low, high = bootstrap_interval(metric, is_target, scores, speakers, n_resamples=50)
    assert 0.3 * value < low < value < high < 2 * value


def test_no_errors_still_leave_doubt_that_more_speakers_lessen():
    few, many = (rate_interval(0, np.zeros(100), n_speakers=n) for n in (8, 80))
    assert few[0] == many[0] == 0
    assert few[1] > 0.1 > many[1] > 0.01


def test_many_speakers_give_the_normal_interval(rng):
    interval = rate_interval(0.3, rng.normal(0.3, 0.01, 100_000), n_speakers=2000)
    assert interval == pytest.approx((0.2804, 0.3196), abs=0.001)


def test_too_few_speakers_and_bad_rates_are_refused(rng):
    with pytest.raises(ValueError, match="at least 8 speakers"):
        bootstrap_interval(equal_error_rate, *trials(rng, 7, 3))
    with pytest.raises(ValueError, match="fractions"):
        rate_interval(0.1, [5, 15], n_speakers=10)
