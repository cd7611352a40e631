import numpy as np
import pytest

from sklspk import SupervectorExtractor


def test_without_speakers_it_is_the_textbook_map_offset(rng):
    rows = [rng.normal(rng.normal(size=3), 1, (200, 3)) for _ in range(6)]
    stage = SupervectorExtractor(4, relevance=5).fit(rows)
    ubm, posteriors = stage.ubm_, stage.ubm_.predict_proba(rows[0])
    counts = posteriors.sum(axis=0)[:, None]
    adapted = (posteriors.T @ rows[0] + 5 * ubm.means_) / (counts + 5)
    expected = (adapted - ubm.means_) * np.sqrt(ubm.weights_[:, None] / ubm.variances_)
    np.testing.assert_allclose(stage.transform(rows)[0], expected.ravel(), atol=1e-3)


def test_the_spread_within_speakers_is_evened_out(rng):
    voices, y = rng.normal(size=(10, 6)), np.repeat(np.arange(10), 20)
    sessions = rng.normal(size=(200, 6)) * [3, 1, 0.3, 0.1, 0.1, 0.1]
    rows = list(rng.normal((voices[y] + sessions)[:, None], 1, (200, 100, 6)))
    vectors = SupervectorExtractor(1, 3).fit_transform(rows, y).reshape(10, 20, -1)
    within = (vectors - vectors.mean(axis=1, keepdims=True)).reshape(200, -1)
    spreads = np.linalg.svd(within, compute_uv=False)
    assert spreads[0] == pytest.approx(spreads[2], 1e-2)
    assert spreads[3] < 0.8 * spreads[2]


def test_a_size_that_the_data_cannot_support_is_refused(rng):
    with pytest.raises(ValueError, match="n_nuisance=5"):
        SupervectorExtractor(2, 5).fit(list(rng.normal(size=(4, 50, 3))), [0, 0, 1, 1])
