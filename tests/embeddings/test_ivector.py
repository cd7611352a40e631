import numpy as np
import pytest

from sklspk import IVectorExtractor
from sklspk.embeddings import _ivector


@pytest.fixture(scope="module")
def frames(subbands):
    return [row[:, :6] for row in subbands]


def textbook_posterior(extractor, row):
    ubm, T = extractor.ubm_, extractor.loadings_.astype(float)
    shares = ubm.predict_proba(row)
    counts = shares.sum(axis=0)
    first = (shares.T @ row - counts[:, None] * ubm.means_) / np.sqrt(ubm.variances_)
    covariance = np.linalg.inv(np.eye(T.shape[2]) + np.einsum("g,gdr,gds->rs", counts, T, T))
    return counts, first, covariance @ np.einsum("gdr,gd->r", T, first), covariance


def test_extraction_matches_the_textbook(frames):
    extractor = IVectorExtractor(8, 5).fit(frames)
    expected = [textbook_posterior(extractor, row)[2] for row in frames]
    np.testing.assert_allclose(extractor.transform(frames), expected, atol=2e-3)


def test_an_em_pass_matches_the_textbook(frames):
    before, after = (IVectorExtractor(4, 3, max_iter=n).fit(frames) for n in (0, 1))
    counts, first, means, covariances = map(
        np.array, zip(*(textbook_posterior(before, row) for row in frames), strict=True)
    )
    moments = covariances + np.einsum("ur,us->urs", means, means)
    T = np.einsum("ugd,ur->gdr", first, means) @ np.linalg.inv(
        np.einsum("ug,urs->grs", counts, moments)
    )
    np.testing.assert_allclose(after.loadings_, T @ np.linalg.cholesky(moments.mean(0)), atol=1e-3)


def test_likelihood_never_falls(frames):
    gains = np.diff(IVectorExtractor(8, 5, max_iter=8).fit(frames).log_likelihoods_)
    assert gains.min() > -1e-6
    assert gains[0] > 1e-4


def test_statistics_need_not_be_kept(frames, monkeypatch):
    kept = IVectorExtractor(8, 5).fit_transform(frames)
    monkeypatch.setattr(_ivector, "_KEPT_BYTES", 0)
    monkeypatch.setattr(_ivector, "_START_BYTES", 4 * 8 * 6 * 53)
    again = IVectorExtractor(8, 5, n_jobs=2).fit_transform(frames)
    assert np.corrcoef((kept @ kept.T).ravel(), (again @ again.T).ravel())[0, 1] > 0.95


def test_degenerate_data(frames):
    with pytest.raises(ValueError, match=r"n_components=100.*supports 54"):
        IVectorExtractor(16, 100).fit(frames)
    assert np.isfinite(
        IVectorExtractor(4, 5).fit_transform([frames[0][n:] for n in range(6)])
    ).all()
