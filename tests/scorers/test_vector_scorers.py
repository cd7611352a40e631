import numpy as np
import pytest
from scipy.stats import multivariate_normal

from sklspk import CosineScorer, PLDAScorer
from sklspk.metrics import equal_error_rate

PLAIN = {"center": False, "whiten": False, "length_norm": False, "shrinkage": 0}


def covariances(model):
    back = np.linalg.inv(model.transform_)
    return back.T * model.psi_ @ back, back.T @ back


def one_speaker(model, rows):
    between, within = covariances(model)
    n = len(rows)
    joint = np.kron(np.ones((n, n)), between) + np.kron(np.eye(n), within)
    return multivariate_normal.logpdf(np.ravel(rows), np.tile(model.mean_, n), joint)


def test_plda_scores_several_enrollment_vectors_exactly(vectors):
    X, y, _ = vectors(30, size=4)
    model, groups = PLDAScorer(**PLAIN).fit(X, y), [X[:1], X[6:9], X[12:18]]
    gallery = model.enroll(np.vstack(groups), np.repeat([0, 1, 2], [1, 3, 6]))
    expected = [
        one_speaker(model, [*rows, X[9]]) - one_speaker(model, rows) - one_speaker(model, X[9:10])
        for rows in groups
    ]
    np.testing.assert_allclose(gallery.score_speakers(X[9:10])[0], expected)


def test_plda_em_raises_the_likelihood_and_finds_the_model(rng):
    y = np.repeat(np.arange(900), rng.integers(1, 6, 900))
    mixing = rng.normal(size=(3, 3))
    X = (rng.normal(size=(900, 3))[y] * [3, 1, 0.5] + rng.normal(size=(len(y), 3))) @ mixing
    models = [PLDAScorer(**PLAIN, max_iter=n, tol=0).fit(X, y) for n in (1, 2, 30)]
    likelihoods = [sum(one_speaker(model, X[y == k]) for k in range(900)) for model in models]
    assert likelihoods == sorted(likelihoods)
    np.testing.assert_allclose(models[-1].psi_, [9, 1, 0.25], rtol=0.2)


def test_adaptation_helps_in_a_new_domain(vectors, rng):
    model = PLDAScorer().fit(*vectors(200)[:2])
    X, y, sessions = vectors(200, seed=1)
    X = X + 4 + np.outer(rng.normal(0, 8, len(X)), np.eye(10)[1])

    def error(scorer):
        gallery = scorer.enroll(X[sessions == 0], y[sessions == 0])
        is_target = y[sessions > 0, None] == gallery.classes_
        return equal_error_rate(is_target, gallery.score_speakers(X[sessions > 0]))

    assert error(model.adapt(X)) < 0.8 * error(model)


def test_plain_cosine(vectors):
    X, y, _ = vectors(4)
    means = X.reshape(4, 6, -1).mean(axis=1)
    expected = X @ means.T / np.outer(np.linalg.norm(X, axis=1), np.linalg.norm(means, axis=1))
    np.testing.assert_allclose(CosineScorer(None, **PLAIN).fit(X, y).score_speakers(X), expected)


def test_lda_keeps_the_direction_that_separates(rng):
    y = np.arange(200) % 4
    X = rng.normal(size=(200, 3)) * [5, 0.2, 5] + np.outer(y, [0, 1, 0])
    axis = CosineScorer(1, **PLAIN).fit(X, y).lda_[:, 0]
    assert abs(axis[1]) > 0.99 * np.linalg.norm(axis)


@pytest.mark.parametrize("scorer", [PLDAScorer, CosineScorer])
def test_few_rows_duplicates_and_lone_utterances_work(vectors, scorer):
    X, y, _ = vectors(5, size=100)
    rows = [0, 0, 1, 2, 6, 7, 12, 18, 18]
    assert scorer().fit(X[rows], y[rows]).score(X[[3, 8, 13]], y[[3, 8, 13]]) == 1


def test_what_is_lacking_is_named(vectors):
    X, y, _ = vectors(5)
    with pytest.raises(ValueError, match="two or more different utterances"):
        PLDAScorer().fit(X[[0, 0, 6, 6]], y[[0, 0, 6, 6]])
    with pytest.raises(ValueError, match="one class"):
        PLDAScorer().fit(X[:6], y[:6])
    with pytest.raises(ValueError, match=r"lda=8.*supports 4"):
        PLDAScorer(8).fit(X, y)
    assert CosineScorer().fit(X[::6], y[::6]).score(X[::6], y[::6]) == 1
