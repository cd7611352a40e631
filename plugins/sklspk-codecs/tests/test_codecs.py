import numpy as np
import pytest
from scipy import signal
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import sklspk
from sklspk.datasets import make_speakers
from sklspk.testing import check_stage
from sklspk_codecs import RecordingFaults, sklspk_codecs

SPEECH = make_speakers(3, 4)


def test_contract():
    check_stage(sklspk.all_estimators()["RecordingFaults"]())


@pytest.mark.parametrize("codec", sorted({"opus", "mp3", "aac", *sklspk_codecs()}))
def test_codecs_are_lossy_and_keep_the_timing(codec):
    coded, plain = (
        sklspk.TelephoneChannel(c).corrupt(SPEECH.data[:1])[0].samples for c in (codec, None)
    )
    assert abs(signal.correlate(coded, plain).argmax() - len(plain) + 1) <= 2  # one sample at 8 kHz
    assert 0.7 < np.corrcoef(coded, plain)[0, 1] < 0.9999


def test_faults_come_in_the_asked_amounts():
    noise = [sklspk.Audio(np.random.default_rng(0).normal(0, 0.1, 800_000), 8000)]
    clipped, holed = (
        RecordingFaults(*p, random_state=0).corrupt(noise)[0].samples
        for p in [(0.2, 0), (0, 2, 0.02)]
    )
    assert np.mean(np.abs(clipped) == clipped.max()) == pytest.approx(0.2, abs=0.001)
    assert np.mean(holed == 0) == pytest.approx(0.04, rel=0.2)


def test_an_offset_does_not_move_the_clipping():
    x = SPEECH.data[0].samples
    plain, shifted = (
        RecordingFaults(0.2, 0).corrupt([sklspk.Audio(np.c_[x, x] + offsets, 16000)])[0].samples
        for offsets in ([0, 0], [0.05, -0.1])
    )
    np.testing.assert_allclose(shifted, plain, atol=1e-4)


def test_search_save_and_load(tmp_path):
    stages = (
        RecordingFaults(),
        sklspk.TelephoneChannel(),
        sklspk.MFCCFeaturizer(),
        sklspk.GMMClassifier(),
    )
    grid = {"telephonechannel__codec": ["opus", "mp3"]}
    search = GridSearchCV(make_pipeline(*stages), grid, cv=2, n_jobs=2, error_score="raise")
    sklspk.save(search.fit(SPEECH.data, SPEECH.target), tmp_path / "model")
    np.testing.assert_array_equal(
        sklspk.load(tmp_path / "model").predict(SPEECH.data), search.predict(SPEECH.data)
    )
