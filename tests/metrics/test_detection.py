import numpy as np
import pytest
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import roc_curve

from sklspk.metrics import (
    actual_dcf,
    cllr,
    equal_error_rate,
    min_cllr,
    min_dcf,
)


@pytest.mark.parametrize("seed", range(12))
def test_metrics_match_the_textbook_under_ties(seed):
    rng = np.random.default_rng(seed)
    labels = np.r_[0, 1, rng.integers(2, size=[5, 60, 5000][seed % 3])]
    scores = np.round(rng.normal(2 * labels - 1, 1.5), seed % 4)
    false_accepts, hits, _ = roc_curve(labels, scores, drop_intermediate=False)
    crossing = np.interp(0, false_accepts - (1 - hits), false_accepts)
    assert equal_error_rate(labels, scores) == pytest.approx(crossing)
    costs = 10 * 0.01 * (1 - hits) + 0.99 * false_accepts
    assert min_dcf(labels, scores, c_miss=10, normalize=False) == pytest.approx(costs.min())
    assert min_dcf(labels, scores, p_target=0.5) == pytest.approx((1 - hits + false_accepts).min())
    posteriors = IsotonicRegression().fit_transform(scores, labels).clip(1e-14, 1 - 1e-14)
    ratios = np.log(posteriors / (1 - posteriors) * (1 - labels.mean()) / labels.mean())
    assert min_cllr(labels, scores) == pytest.approx(cllr(labels, ratios), abs=1e-6)
    errors = np.mean(scores[labels == 1] < 0) + np.mean(scores[labels == 0] >= 0)
    assert actual_dcf(labels, scores, p_target=0.5) == pytest.approx(errors)


def test_scores_that_say_nothing_or_everything():
    metrics = equal_error_rate, min_dcf, cllr, min_cllr
    assert [metric([0, 1, 1], [0, 0, 0]) for metric in metrics] == [0.5, 1, 1, 1]
    assert [metric([0, 1], [-np.inf, np.inf]) for metric in metrics] == [0, 0, 0, 0]


@pytest.mark.parametrize(
    ("labels", "scores", "message"),
    [
        ([0, 0], [1, 2], "no target"),
        ([0, 1], [1, np.nan], "trial 1 is NaN"),
        ([2, 1], [1, 2], "True"),
    ],
)
def test_bad_trials(labels, scores, message):
    with pytest.raises(ValueError, match=message):
        equal_error_rate(labels, scores)
