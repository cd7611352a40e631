"""Neither a DC offset nor a nearly silent tail counts as signal."""

import numpy as np
import pytest
import soundfile

from sklspk import (
    Audio,
    MultichannelEnhancer,
    NoiseAugmenter,
    RandomEqualizer,
    RIRReverberator,
    TelephoneChannel,
)
from sklspk.acoustics import simulate_rir
from sklspk.audio import without_offset

ROOM = simulate_rir((5, 4, 3), (1, 2, 1), (3, 2, 1), rt60=0.3, random_state=0)
OFFSETS = [[0.05], [0.05, -0.05], [0, 0.2]]
LEVELS = [
    {"snr_db": 10},
    {"snr_db": 10, "snr_mode": "active"},
    {"snr_db": 10, "snr_mode": "segmental"},
    {"snr_db": 10, "snr_channel": 0},
    {"noise_percent": 30},
]


def same_draws(stage, samples):
    """Rows with one source draw alike, whatever an earlier step makes of their samples."""
    row = Audio(np.sin(np.arange(len(samples))), 16000).map(lambda *_: samples)
    return stage.set_params(random_state=0).corrupt([row])[0].samples


def assert_alike(actual, expected):
    assert np.std(actual - expected, axis=0).max() < 0.02 * expected.std()


@pytest.mark.parametrize("offsets", OFFSETS)
@pytest.mark.parametrize(
    "stage",
    [
        *(NoiseAugmenter("white", **level) for level in LEVELS),
        RIRReverberator(),
        RIRReverberator(microphones=3),
        RIRReverberator(ROOM),
        RandomEqualizer(),
        TelephoneChannel(None),
        TelephoneChannel(None, band=(20, 3400)),
    ],
    ids=repr,
)
def test_an_offset_in_the_speech_changes_nothing_else(speech, stage, offsets):
    x = np.tile(speech.data[0].samples[:, None], len(offsets))
    assert_alike(same_draws(stage, x + offsets), same_draws(stage, x))


@pytest.mark.parametrize("offsets", OFFSETS)
@pytest.mark.parametrize("level", [*LEVELS, {"snr_db": None}, {"rir": ROOM}, {"n_sources": 2}])
def test_an_offset_in_the_noise_changes_nothing(speech, rng, level, offsets):
    noise = np.tile(rng.normal(0, 0.01, (40000, 1)), len(offsets))
    plain, shifted = (
        same_draws(NoiseAugmenter(Audio(one, 8000), **level), speech.data[0].samples)
        for one in (noise, noise + offsets)
    )
    assert_alike(shifted, plain)
    assert abs(shifted.mean()) < 0.001


def test_an_offset_in_a_response_changes_nothing(speech):
    plain, shifted = (
        same_draws(RIRReverberator(Audio(ROOM.samples + offset, 16000)), speech.data[0].samples)
        for offset in (0, 0.05)
    )
    assert_alike(shifted, plain)


@pytest.mark.parametrize("context", [None, 0.3])
@pytest.mark.parametrize("gains", [[1], [1, 1], [0, 1]])
def test_offsets_hide_no_channel_and_no_noise_from_the_enhancer(speech, rng, gains, context):
    x = np.pad(speech.data[0].samples, 4800)[:, None]
    noisy = gains * (x + rng.normal(0, 0.01, (len(x), len(gains))))
    noisy -= noisy.mean(axis=0)
    plain, shifted = (
        MultichannelEnhancer(context)
        .fit([Audio(row.samples + offset, 16000) for row in speech.data[:4]])
        .transform([Audio(noisy + offset, 16000)])[0]
        .samples
        for offset in (0, 0.3)
    )
    assert_alike(shifted, plain)


def test_padding_stays_zero_and_audio_without_an_offset_is_untouched(speech):
    x = speech.data[0].samples
    assert without_offset(x) is x
    np.testing.assert_allclose(without_offset(np.pad(x + 0.05, 9000)), np.pad(x, 9000), atol=1e-4)


@pytest.mark.parametrize("stage", [NoiseAugmenter(), RandomEqualizer(), RIRReverberator()])
def test_offsets_alone_are_silence(speech, stage):
    flat = np.tile([0.1, -0.2], (30000, 1))
    with pytest.raises(ValueError, match="silent"):
        same_draws(stage, flat)
    with pytest.raises(ValueError, match="silent"):
        same_draws(NoiseAugmenter(Audio(flat, 16000)), speech.data[0].samples)


def hum_and_tail(rng, seconds, gain):
    """Three seconds of a tone, over hiss that is 45 dB fainter and goes on."""
    samples = rng.normal(0, 0.004, seconds * 16000)
    samples[:48000] += np.sin(2 * np.pi * 400 * np.arange(48000) / 16000)
    return Audio(gain * samples, 16000)


@pytest.mark.parametrize("in_memory", [False, True])
@pytest.mark.parametrize(("seconds", "gain"), [(20, 0.9), (20, 0.02), (100, 0.3)])
def test_a_faint_tail_is_not_amplified(speech, tmp_path, rng, seconds, gain, in_memory):
    (noise := hum_and_tail(rng, seconds, gain)).write(tmp_path / "noise.wav")
    stage = NoiseAugmenter(noise if in_memory else tmp_path, 0, random_state=0)
    for row, noisy in zip(speech.data[:12], stage.corrupt(speech.data[:12]), strict=True):
        powers = np.abs(np.fft.rfft(noisy.samples - row.samples)) ** 2
        assert powers[:1500].sum() > 0.95 * powers.sum()


def test_a_faint_tail_does_not_raise_segmental_noise(rng, tone):
    audio, noise = tone(1000, 6), hum_and_tail(rng, 6, 0.5)
    noisy = NoiseAugmenter(noise, 10, snr_mode="segmental").corrupt([audio])[0].samples
    hum = (noisy - audio.samples)[:48000]
    assert 20 * np.log10(audio.samples.std() / hum.std()) == pytest.approx(10, abs=0.1)


def test_a_long_quiet_file_is_probed_once(speech, tmp_path, rng, monkeypatch):
    hum_and_tail(rng, 300, 0.05).write(tmp_path / "noise.wav")
    sizes, read = [], soundfile.SoundFile.read
    monkeypatch.setattr(
        soundfile.SoundFile, "read", lambda self, n, **kw: sizes.append(n) or read(self, n, **kw)
    )
    for row in NoiseAugmenter(tmp_path, random_state=0).corrupt(speech.data[:10]):
        assert row.samples.any()
    assert sum(sizes) / 16000 < 64 + 10 * 2 * 1.6
