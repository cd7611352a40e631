import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm

from sklspk import GMMUBMVerifier


@pytest.mark.parametrize(("n_top", "floor"), [(1, 0), (3, 0.5), (100, 0)])
def test_scores_match_the_textbook(subbands, n_top, floor):
    X, y = [row[:, :7] for row in subbands[:38]], np.arange(38) // 2
    model = GMMUBMVerifier(8, relevance=10, n_top=n_top, n_nuisance=0, frame_floor=floor).fit(X, y)
    ubm, test = model.ubm_, np.vstack(subbands[40:43])[:, :7]

    def joint(means):
        return np.log(ubm.weights_) + norm.logpdf(test[:, None], means, ubm.variances_**0.5).sum(2)

    top = np.argsort(-joint(ubm.means_), axis=1)[:, :n_top]

    def log_likelihood(means):
        return logsumexp(np.take_along_axis(joint(means), top, axis=1), axis=1)

    expected = []
    for speaker in range(19):
        frames = np.vstack(X[2 * speaker : 2 * speaker + 2])
        shares = ubm.predict_proba(frames)
        means = (shares.T @ frames + 10 * ubm.means_) / (shares.sum(axis=0)[:, None] + 10)
        ratios = np.exp(log_likelihood(means) - log_likelihood(ubm.means_))
        expected.append(np.log((ratios + floor) / (1 + floor)).mean())
    np.testing.assert_allclose(model.score_speakers([test])[0], expected, atol=1e-4)


def test_a_direction_that_varies_within_speakers_is_ignored(rng):
    X = [rng.normal([rng.normal(0, 2), row // 10, 0], 1, (100, 3)) for row in range(40)]
    model = GMMUBMVerifier(1, n_nuisance=1).fit(X, np.arange(40) // 10)
    offsets = model.enroll([rng.normal([5, 5, 0], 1, (100, 3))], [0]).speakers_["offsets"][0, 0]
    assert abs(offsets[0]) < 0.05 * offsets[1]
