from itertools import combinations

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

from sklspk import (
    Audio,
    GMMClassifier,
    MFCCFeaturizer,
    NoiseAugmenter,
    SubbandFeaturizer,
    UnionGMMClassifier,
)


def subset_likelihoods(model, frames):
    """{subset of streams: likelihood (n_models, n_frames)}, by listing every subset."""
    weights, means, variances = (array.astype(float) for array in model._mixtures())
    unit = model.data_variances_.reshape(weights.shape[1], 1, -1)
    variances = np.minimum(variances, (model.variance_ceiling or np.inf) * unit)
    x = frames.reshape(len(frames), 1, *unit.shape)
    densities = norm.pdf(x, means, np.sqrt(variances)) * np.sqrt(2 * np.pi * unit)
    streams = densities.reshape(*densities.shape[:4], -1, model.stream_size).prod(axis=-1)
    if model.mixture == "joint":
        q, outer = streams[:, :, 0], weights[:, 0]
    else:
        q, outer = (streams[..., 0] * weights).sum(axis=-1)[:, :, None], 1
    q = q + model.stream_floor**model.stream_size
    n = model.n_streams_
    subsets = [subset for size in range(1, n + 1) for subset in combinations(range(n), size)]
    return {subset: (outer * q[..., subset].prod(axis=-1)).sum(axis=-1).T for subset in subsets}


def union_of(subsets, size, holding=None):
    return sum(p for s, p in subsets.items() if len(s) == size and holding in (None, *s))


@pytest.fixture
def toy(rng):
    X = [rng.normal(rng.normal(0, 0.5, 10), 1, (150, 10)).astype("float32") for _ in range(3)]
    return X, [0, 1, 2], X[1][:37] + np.float32([3] + [0] * 9)


@pytest.mark.parametrize(
    ("params", "sizes"),
    [
        ({}, [5, 4]),
        ({"max_corrupted": 1, "stream_floor": 0, "frame_floor": 0}, [5, 4, 3, 2, 1]),
        ({"mixture": "per_stream", "variance_ceiling": None}, [5, 4]),
        ({"n_corrupted": 2, "frame_floor": 0}, [3]),
        ({"stream_size": 5, "max_corrupted": 1}, [2, 1]),
    ],
)
def test_scores_match_the_sum_over_every_subset(toy, params, sizes):
    X, y, frames = toy
    model = UnionGMMClassifier(3, **params).fit(X, y)
    subsets = subset_likelihoods(model, frames)
    unions = np.array([union_of(subsets, size) for size in sizes])
    posteriors = (unions / unions.sum(axis=1, keepdims=True)).max(axis=0)[:-1]
    floor = model.frame_floor / 4
    expected = np.log((posteriors + floor) / (1 + floor)).mean(axis=1)
    np.testing.assert_allclose(model.score_speakers([frames])[0], expected, atol=1e-4)


def test_reliability_is_the_share_of_subsets_that_hold_the_stream(toy):
    X, y, frames = toy
    model = UnionGMMClassifier(3, n_corrupted=1, stream_floor=0).fit(X, y)
    subsets, speaker = subset_likelihoods(model, frames), model.predict([frames])[0]
    shares = [(union_of(subsets, 4, s) / union_of(subsets, 4))[speaker] for s in range(5)]
    reliability = model.stream_reliability([frames])[0]
    np.testing.assert_allclose(reliability, np.transpose(shares), atol=1e-4)
    assert reliability.mean(axis=0).argmin() == 0


@pytest.mark.parametrize("params", [{}, {"stream_floor": 0, "frame_floor": 0}])
def test_many_streams_and_wild_outliers_stay_finite(rng, params):
    X = [rng.normal(mean, 1, (100, 200)) for mean in (0, 0.5)]
    model = UnionGMMClassifier(**params).fit(X, [0, 1])
    assert model.predict(X).tolist() == [0, 1]
    assert np.isfinite(model.score_speakers([X[0] * 1e6])).all()


def test_union_hears_through_a_melody_that_defeats_the_baseline(speech):
    train, test = np.arange(54) % 3 > 0, np.arange(54) % 3 == 0
    noisy = NoiseAugmenter("melody", 0, random_state=0).corrupt(speech.data[test])
    union, baseline = (
        make_pipeline(*steps)
        .fit(speech.data[train], speech.target[train])
        .score(noisy, speech.target[test])
        for steps in [
            (SubbandFeaturizer(), UnionGMMClassifier()),
            (MFCCFeaturizer(), GMMClassifier()),
        ]
    )
    assert union > baseline + 0.3


def test_probabilities_follow_the_scores(subbands, speech):
    model = UnionGMMClassifier().fit(subbands, speech.target)
    probabilities = model.predict_proba(subbands)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(probabilities.argsort(), model.score_speakers(subbands).argsort())


@pytest.mark.parametrize("recognizer", [UnionGMMClassifier, GMMClassifier])
def test_confidence_tells_strangers_from_a_lone_speaker(subbands, speech, recognizer):
    def area(first):
        y = speech.target[first : first + 5]
        sure = recognizer().fit(subbands[first : first + 5], y).confidence(subbands)
        unseen = np.r_[:first, first + 5 : 54]
        return roc_auc_score(speech.target[unseen] == y[0], sure[unseen])

    assert np.mean([area(first) for first in range(0, 54, 9)]) > 0.7


def test_zero_padding_does_not_name_the_padded_speaker(speech):
    def padded(audio):
        return Audio(np.r_[audio.samples, np.zeros(160000)], 16000)

    X = [*map(padded, speech.data[:6]), *speech.data[9:15]]
    model = make_pipeline(SubbandFeaturizer(), UnionGMMClassifier()).fit(X, [0] * 6 + [1] * 6)
    assert model.predict([padded(audio) for audio in speech.data[15:18]]).tolist() == [1, 1, 1]


def test_streams_must_divide_the_features(rng):
    with pytest.raises(ValueError, match="stream_size"):
        UnionGMMClassifier().fit([rng.normal(size=(50, 5))], [0])


def test_float32_agrees_with_float64_even_on_frames_that_fit_nobody(speech, rng):
    frames = SubbandFeaturizer().fit_transform(speech.data)
    model = UnionGMMClassifier().fit(frames, speech.target)
    narrow = model._union_models()
    wide = narrow._replace(weights=narrow.weights.astype(np.float64))
    assert narrow.weights.dtype == np.float32
    for noise in (0, 0.5, 1, 3):
        row = (frames[0] + rng.normal(0, noise, frames[0].shape)).astype(np.float32)
        np.testing.assert_allclose(*(model._score_row(m, row) for m in (narrow, wide)), atol=1e-5)
