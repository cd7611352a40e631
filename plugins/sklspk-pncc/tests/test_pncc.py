import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import sklspk
from sklspk.datasets import make_speakers
from sklspk.testing import check_stage
from sklspk_pncc import PNCCFeaturizer

SPEECH = make_speakers(4, 6)


def test_contract():
    check_stage(sklspk.all_estimators()["PNCCFeaturizer"]())


def test_gain_moves_nothing_and_frames_line_up_with_mfccs():
    audio = SPEECH.data[0]
    loud, quiet = PNCCFeaturizer().fit_transform([audio, sklspk.Audio(audio.samples / 64, 16000)])
    np.testing.assert_allclose(loud, quiet, atol=1e-4)
    assert len(loud) == len(sklspk.MFCCFeaturizer().fit_transform([audio])[0])


def test_steady_noise_moves_it_less_than_mfccs():
    noisy = sklspk.NoiseAugmenter("white", 10, random_state=0).corrupt(SPEECH.data)

    def change(stage):
        clean, heard = (np.vstack(stage.fit_transform(X))[:, 1:] for X in (SPEECH.data, noisy))
        return np.mean(np.square(clean - heard).mean(axis=0) / clean.var(axis=0))

    assert change(PNCCFeaturizer(deltas=0, drop_silence=False)) < change(
        sklspk.MFCCFeaturizer(deltas=0, drop_silence=False)
    )


def test_search_save_and_load(tmp_path):
    model = make_pipeline(PNCCFeaturizer(), sklspk.GMMClassifier())
    search = GridSearchCV(model, {"pnccfeaturizer__n_ceps": [13, 20]}, cv=2, n_jobs=2)
    sklspk.save(search.fit(SPEECH.data, SPEECH.target), tmp_path / "model")
    assert sklspk.load(tmp_path / "model").score(SPEECH.data, SPEECH.target) == 1
