import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline

from sklspk import GMMClassifier, MFCCFeaturizer, MulticonditionClassifier, NoiseAugmenter


class Front(MFCCFeaturizer):
    def _learn(self, rows):
        self.heard_ = [row.samples for row in rows]


class Back(GMMClassifier):
    def _learn(self, X, codes):
        self.n_trained_ = len(X)
        super()._learn(X, codes)

    def _model_speakers(self, X, codes):
        self.n_enrolled_ = len(X)
        return super()._model_speakers(X, codes)


def fit(speech, conditions=None, **params):
    spy = Pipeline([("front", Front()), ("back", Back(2))])
    model = MulticonditionClassifier(spy, conditions, random_state=0, **params)
    return model.fit(speech.data[:12], speech.target[:12])


def test_copies_never_share_noise_even_with_a_seeded_condition(speech):
    condition = NoiseAugmenter("white", when="fit", random_state=0)
    heard = np.array(fit(speech, condition, n_copies=3).estimator_["front"].heard_)
    noises = heard[12:] - np.tile(heard[:12], (3, 1))
    assert np.abs(np.corrcoef(noises) - np.eye(36)).max() < 0.05


def test_fixed_size_gives_each_row_one_condition(speech):
    conditions = [("loud", NoiseAugmenter("white", 0)), ("soft", NoiseAugmenter("white", 20))]
    heard = fit(speech, conditions, n_copies=1, keep_clean=False).estimator_["front"].heard_
    clean = np.array([audio.samples for audio in speech.data[:12]])
    assert set(np.round(20 * np.log10(clean.std(1) / (heard - clean).std(1)))) == {0, 20}


def test_from_step_keeps_earlier_steps_clean(speech):
    fitted = fit(speech, n_copies=2, from_step="back").estimator_
    assert (len(fitted["front"].heard_), fitted["back"].n_trained_) == (12, 36)


@pytest.mark.parametrize(("corrupt", "factor"), [(True, 3), (False, 1)])
def test_enrollment_may_be_corrupted_too(speech, corrupt, factor):
    model = fit(speech, n_copies=2, corrupt_enrollment=corrupt)
    assert model.estimator_["back"].n_enrolled_ == 12 * factor
    gallery = model.enroll(speech.data[-2:], speech.target[-2:])
    assert gallery.estimator_["back"].n_enrolled_ == 2 * factor


def test_training_in_noise_helps_in_noise(speech):
    plain = make_pipeline(MFCCFeaturizer(), GMMClassifier())
    hardened = MulticonditionClassifier(plain, NoiseAugmenter("white", 5), random_state=0)
    noisy = NoiseAugmenter("white", 5, random_state=1).corrupt(speech.data[1::2])
    before, after = (
        model.fit(speech.data[::2], speech.target[::2]).score(noisy, speech.target[1::2])
        for model in (plain, hardened)
    )
    assert after > before + 0.3


def test_a_search_reaches_named_conditions():
    model = MulticonditionClassifier(conditions=[("hum", NoiseAugmenter("tonal"))])
    assert clone(model).set_params(hum__snr_db=3).get_params()["hum__snr_db"] == 3
    assert model.conditions[0][1].snr_db != 3


def test_a_search_inside_is_refused(speech):
    inner = make_pipeline(MFCCFeaturizer(), GridSearchCV(GMMClassifier(), {}))
    with pytest.raises(ValueError, match="search around"):
        MulticonditionClassifier(inner).fit(speech.data, speech.target)


def test_speeds_make_new_speakers_that_are_not_left_enrolled(speech):
    model = fit(speech, n_copies=1, speeds=[0.75, 1.25])
    assert {len(samples) for samples in model.estimator_["front"].heard_} == {24000, 32000, 19200}
    assert model.classes_.tolist() == ["speaker000", "speaker001"]
