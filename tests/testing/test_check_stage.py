import numpy as np
import pytest

from sklspk import all_estimators
from sklspk.audio import read_mono
from sklspk.base import BaseCorruptor, BaseFeaturizer
from sklspk.testing import check_stage


@pytest.mark.parametrize("name", all_estimators())
def test_every_registered_estimator(name, tiny_onnx):
    params = {"model": tiny_onnx} if name == "OnnxEmbedder" else {}
    check_stage(all_estimators()[name](**params))


class Loudness(BaseFeaturizer):
    def _featurize(self, samples, sample_rate):
        return samples[: len(samples) // 160 * 160].reshape(-1, 160).std(axis=1, keepdims=True)


class Fade(BaseCorruptor):
    def _corrupt(self, samples, sample_rate, rng):
        return samples * rng.uniform(0.1, 1)


class LeaksAcrossRows(Loudness):
    def transform(self, X):
        return [frames * len(X) for frames in super().transform(X)]


class KeepsRecordings(Loudness):
    def _learn(self, rows):
        self.rows_ = rows


class RewritesParameters(Loudness):
    def __init__(self, sample_rate=8000):
        self.sample_rate = str(sample_rate)


class HasAnAbsoluteFloor(Loudness):
    def _featurize(self, samples, sample_rate):
        return np.maximum(super()._featurize(samples, sample_rate), 5e-4)


class ReadsForItself(Loudness):
    def _read(self, audio):
        return read_mono(audio, self.sample_rate_)


class IgnoresItsSeed(Fade):
    def _corrupt(self, samples, sample_rate, rng):
        return samples * np.random.default_rng().random()


class LiesAboutLength(Fade):
    keeps_length = True

    def _corrupt(self, samples, sample_rate, rng):
        return samples[::2]


@pytest.mark.parametrize("stage", [Loudness, Fade])
def test_one_function_makes_a_stage(stage):
    check_stage(stage())


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        (LeaksAcrossRows, "other rows"),
        (KeepsRecordings, "fitted state"),
        (RewritesParameters, "unchanged"),
        (HasAnAbsoluteFloor, "gain"),
        (ReadsForItself, "padding"),
        (IgnoresItsSeed, "pickling"),
        (LiesAboutLength, "keeps_length"),
    ],
)
def test_broken_stages_are_caught(stage, message):
    with pytest.raises(AssertionError, match=message):
        check_stage(stage())
