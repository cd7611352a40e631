from types import SimpleNamespace

import numpy as np
import pytest
from scipy import signal
from sklearn.pipeline import make_pipeline

from sklspk import Audio, NoiseAugmenter, RIRReverberator, TelephoneChannel, hookimpl
from sklspk.acoustics import measure_rt60

CLICK = Audio(np.eye(1, 24000, 100)[0], 16000)


def test_a_measured_response_keeps_length_timing_and_level(speech):
    response, x = np.zeros((500, 2)), speech.data[0].samples
    response[[200, 400], 0], response[205, 1] = (0.1, 0.15), 0.1
    out = RIRReverberator(Audio(response, 16000)).corrupt(speech.data[:1])[0].samples
    expected = signal.fftconvolve(x[:, None], response)[200:][: len(x)]
    np.testing.assert_allclose(
        out, expected * np.sqrt(np.mean(x**2) / np.mean(expected**2)), atol=1e-5
    )


def test_a_response_at_another_rate_keeps_the_timing(speech):
    out = RIRReverberator(Audio(np.eye(1, 900)[0], 48000)).corrupt(speech.data[:1])[0]
    assert np.corrcoef(out.samples, speech.data[0].samples)[0, 1] > 0.99


def test_simulated_rooms_follow_their_parameters():
    out = RIRReverberator(rt60=0.7, room=(5, 4, 3), distance=2, microphones=3).corrupt([CLICK])[0]
    assert out.samples.shape == (24000, 3)
    assert measure_rt60(out) == pytest.approx(0.7, rel=0.05)


def test_impossible_draws_are_drawn_again_and_impossible_settings_refused(speech):
    stage = RIRReverberator(rt60=(0.01, 0.1), room=((2, 9), (2, 9), 3), distance=(3, 12))
    assert all(np.isfinite(row.samples).all() for row in stage.corrupt(speech.data))
    for params, message in [({"rt60": 300}, "milliseconds"), ({"distance": 50}, "does not fit")]:
        with pytest.raises(ValueError, match=message):
            RIRReverberator(**params).fit(speech.data)


def test_noise_is_placed_in_the_rows_room(speech):
    room = RIRReverberator(rt60=0.1, microphones=2, random_state=0)
    heard = make_pipeline(room, NoiseAugmenter("white", 5, context=1)).fit_transform(
        speech.data[:1]
    )[0]
    assert heard.duration == 3.5
    assert signal.coherence(*heard.samples[:16000].T, nperseg=2048)[1].mean() > 0.7
    dry = room.corrupt(speech.data[:1])[0].samples
    assert 20 * np.log10(dry.std() / (heard.samples[16000:-16000] - dry).std()) == pytest.approx(
        5, abs=0.05
    )


def test_a_stereo_recording_at_its_own_level(speech, tone):
    stereo = Audio(np.tile(speech.data[0].samples[:, None], 2), 16000)
    noise = Audio(np.outer(tone(440, 1.5).samples, [1, -2]), 16000)
    out = NoiseAugmenter(noise, None).corrupt([stereo])[0].samples
    np.testing.assert_allclose(out - stereo.samples, noise.samples, atol=1e-6)


@pytest.mark.parametrize(("hz", "gain"), [(100, 0), (1000, 1), (3000, 1), (3800, 0), (6000, 0)])
def test_the_telephone_band(tone, hz, gain):
    out = TelephoneChannel(None).corrupt([tone(hz)])[0].samples
    np.testing.assert_allclose(out[999:-999], gain * tone(hz).samples[999:-999], atol=1e-3)


@pytest.mark.parametrize(
    ("codec", "low", "high"), [("alaw", 33, 41), ("ulaw", 33, 41), ("gsm", 8, 25)]
)
@pytest.mark.parametrize("gain", [3, 40])
def test_codecs_add_their_noise_and_never_wrap(speech, codec, low, high, gain):
    loud = [Audio(gain * speech.data[0].samples, 16000)]
    coded, plain = (TelephoneChannel(name).corrupt(loud)[0].samples for name in (codec, None))
    assert low < 20 * np.log10(plain.std() / (coded - plain).std()) < high


def test_packet_loss_and_handsets(tone):
    lossy = TelephoneChannel(packet_loss=0.3, random_state=0).corrupt([tone(1000, 20, 8000)])[0]
    assert np.mean(~lossy.samples.reshape(-1, 160).any(axis=1)) == pytest.approx(0.3, abs=0.04)
    handsets = [
        TelephoneChannel(handset_db=4, random_state=s).corrupt([tone(1000)])[0] for s in range(60)
    ]
    assert np.std([20 * np.log10(row.samples.std()) for row in handsets]) == pytest.approx(
        4, rel=0.3
    )


def test_a_plugins_codec(register, tone):
    with pytest.raises(ValueError, match="'gsm'"):
        TelephoneChannel("half").corrupt([tone(1000)])
    register(
        "half", SimpleNamespace(sklspk_codecs=hookimpl(lambda: {"half": lambda x, rate: x / 2}))
    )
    assert TelephoneChannel("half").corrupt([tone(1000)])[0].samples.std() == pytest.approx(
        0.0354, rel=0.02
    )
