import copy

import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from sklspk import DiagonalGMM


def log_joint(gmm, X):
    densities = norm.logpdf(X[:, None], gmm.means_, np.sqrt(gmm.variances_))
    return np.log(gmm.weights_) + densities.sum(axis=2)


@pytest.mark.parametrize("offset", [0, 1000])
def test_one_pass_matches_the_textbook(rng, offset):
    X = (rng.normal(size=(9000, 5)) * [1, 2, 3, 0.1, 50] + offset).astype("float32")
    before = DiagonalGMM(7, 2, warm_start=True).fit(X)
    joint = log_joint(before, X)
    posteriors = softmax(joint, axis=1)
    np.testing.assert_allclose(before.score_samples(X), logsumexp(joint, axis=1), atol=1e-4)
    np.testing.assert_allclose(before.predict_proba(X), posteriors, atol=1e-4)
    after = copy.copy(before).set_params(max_iter=1).fit(X)
    counts = posteriors.sum(axis=0)[:, None]
    means = posteriors.T @ X / counts
    variances = np.einsum("tg,tgd->gd", posteriors, (X[:, None] - means) ** 2) / counts
    np.testing.assert_allclose(after.weights_, counts[:, 0] / len(X), rtol=1e-3)
    np.testing.assert_allclose(after.means_, means, atol=2e-3)
    np.testing.assert_allclose(after.variances_, variances, rtol=2e-3)


@pytest.mark.parametrize("seed", range(3))
def test_likelihood_never_falls(subbands, seed):
    history = DiagonalGMM(16, 25, 0, random_state=seed).fit(subbands).log_likelihoods_
    assert np.diff(history).min() > -1e-5
    assert history[-1] > history[0] + 0.1


def test_separate_clusters_are_found(rng):
    centres = 10.0 * np.arange(6)
    X = np.repeat(centres, [100, 200, 400, 800, 300, 200])[:, None] + rng.normal(size=(2000, 3))
    np.testing.assert_allclose(np.sort(DiagonalGMM(6).fit(X).means_[:, 0]), centres, atol=0.3)


def test_repeated_points_and_a_constant_column_leave_no_gaussian_dead(rng):
    X = np.column_stack([rng.integers(3, size=500), np.full(500, 7.0)])
    gmm = DiagonalGMM(8).fit(X)
    assert gmm.weights_.min() > 1e-3
    assert gmm.variances_.min() > 1e-4
    assert np.isfinite(gmm.score([[100.0, -100.0]]))


def test_a_given_size_never_shrinks(rng):
    with pytest.raises(ValueError, match="n_gaussians=64"):
        DiagonalGMM(64).fit(rng.normal(size=(50, 2)))
    assert len(DiagonalGMM().fit(rng.normal(size=(1700, 2))).weights_) == 8
