import numpy as np
import pytest
from scipy.stats import norm

from sklspk import GMMClassifier, UnionGMMClassifier


def test_one_gaussian_gives_the_textbook_likelihood_ratio(rng):
    X = [rng.normal(mean, 1 + mean, (400, 3)) for mean in (0, 1)]
    test = rng.normal(size=(700, 3))

    def log_likelihood(train):
        return norm.logpdf(test, train.mean(axis=0), train.std(axis=0)).sum(axis=1).mean()

    expected = [log_likelihood(train) - log_likelihood(np.vstack(X)) for train in X]
    scores = GMMClassifier(1, relevance=0).fit(X, [0, 1]).score_speakers([test])
    np.testing.assert_allclose(scores[0], expected, atol=1e-4)


@pytest.mark.parametrize("recognizer", [GMMClassifier, UnionGMMClassifier])
def test_a_speaker_with_one_short_clip(subbands, speech, recognizer):
    X, y = [*subbands[:27], subbands[30][:30]], [*speech.target[:27], "brief"]
    model = recognizer(64).fit(X, y)
    assert model.speakers_["means"].shape[2] == 64
    assert model.predict(X).tolist() == y
