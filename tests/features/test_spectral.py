import numpy as np
import pytest
from scipy import fft, signal

from sklspk import Audio, LogMelFeaturizer, MFCCFeaturizer, SubbandFeaturizer
from sklspk.features._filterbank import floored_log


def textbook_log_mel(x, n_filters, width, taper):
    padded = np.pad(x.astype(float), width // 2 + 1, "reflect")
    mel = np.linspace(*(1127 * np.log1p(np.array([20, 8000]) / 700)), n_filters + 2)
    edges, hz = 700 * np.expm1(mel / 1127), np.fft.rfftfreq(width, 1 / 16000)
    filters = np.array([np.interp(hz, edges[i : i + 3], [0, 1, 0]) for i in range(n_filters)])
    rows = []
    for start in range(0, len(x) + 1, 160):
        frame = padded[start : start + width + 1]
        frame = frame - frame[1:].mean()
        frame = (frame[1:] - 0.97 * frame[:-1]) * signal.get_window(taper, width)
        rows.append(np.log(filters @ np.abs(np.fft.rfft(frame)) ** 2))
    return np.array(rows)


def textbook_deltas(x):
    padded = np.pad(x, ((2, 2), (0, 0)), "edge")
    return (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10


@pytest.mark.parametrize("n_samples", [320, 4001, 90000])
def test_mfcc_matches_the_textbook(rng, n_samples):
    audio = Audio(rng.normal(0, 0.1, n_samples), 16000)
    static = fft.dct(textbook_log_mel(audio.samples, 24, 320, "hamming"), norm="ortho")[:, :13]
    expected = np.hstack(
        [static, textbook_deltas(static), textbook_deltas(textbook_deltas(static))]
    )
    frames = MFCCFeaturizer(13, 24, 2, None, log_energy=False).fit_transform([audio])[0]
    np.testing.assert_allclose(frames, expected, atol=2e-3)


def test_the_papers_subbands_match_the_textbook(rng):
    audio = Audio(rng.normal(0, 0.1, 8000), 16000)
    static = signal.lfilter([1, -1], 1, textbook_log_mel(audio.samples, 12, 320, "hamming") / 2)
    stage = SubbandFeaturizer(6, denoise=False, keep_level=True, window=0.02, taper="hamming")
    expected = np.hstack([static, textbook_deltas(static)])
    np.testing.assert_allclose(stage.fit_transform([audio])[0], expected, atol=1e-3)


def test_a_tone_stays_in_its_own_subbands(speech, tone):
    clean = speech.data[0]
    noisy = Audio(clean.samples + tone(1000, 1.5).samples, 16000)
    before, after = SubbandFeaturizer(deltas=0).fit_transform([clean, noisy])
    moved = np.median(np.abs(after - before), axis=0).reshape(-1, 2).max(axis=1) > 0.05
    assert 1 <= moved.sum() <= 3


def test_log_energy_of_a_tone(tone):
    frames = MFCCFeaturizer(normalize=None).fit_transform([tone(1000)])[0]
    np.testing.assert_allclose(frames[2:-2, 0], np.log(0.1**2 / 2), atol=1e-3)


@pytest.mark.parametrize("stage", [MFCCFeaturizer(), SubbandFeaturizer()])
def test_gain_moves_nothing(speech, stage):
    audio = speech.data[0]
    loud, quiet = stage.fit_transform([audio, Audio(audio.samples / 1000, 16000)])
    np.testing.assert_allclose(loud, quiet, atol=5e-3)


def test_normalisations(speech):
    def frames(normalize):
        return MFCCFeaturizer(normalize=normalize, sliding_window=0.51).fit_transform(
            speech.data[:1]
        )[0]

    raw = frames(None)
    np.testing.assert_allclose(frames("mean"), raw - raw.mean(0), atol=1e-4)
    np.testing.assert_allclose(frames("meanvar"), (raw - raw.mean(0)) / raw.std(0), atol=1e-4)
    starts = np.clip(np.arange(len(raw)) - 25, 0, len(raw) - 51)
    local = [raw[start : start + 51].mean(0) for start in starts]
    np.testing.assert_allclose(frames("sliding"), raw - local, atol=1e-4)


def test_vad_selects_frames_after_the_deltas(speech):
    audio = Audio(np.r_[np.zeros(16000), speech.data[0].samples], 16000)
    every, kept = (
        MFCCFeaturizer(normalize=None, vad=v).fit_transform([audio])[0] for v in (False, True)
    )
    assert 60 < len(kept) <= 152
    assert {row.tobytes() for row in kept} <= {row.tobytes() for row in every}


def test_frame_counts_agree_whatever_the_window_and_rate(rng):
    clips = [Audio(rng.normal(0, 0.1, n), 44100) for n in (44099, 44100, 44101, 5000)]
    for stage in (MFCCFeaturizer(), MFCCFeaturizer(sample_rate=8000), SubbandFeaturizer()):
        assert [len(frames) for frames in stage.fit_transform(clips)] == [100, 101, 101, 12]


def test_the_rate_is_the_lowest_up_to_16_khz(tone):
    assert MFCCFeaturizer().fit([tone(99, rate=44100)]).sample_rate_ == 16000
    assert MFCCFeaturizer().fit([tone(99, rate=44100), tone(99, rate=8000)]).sample_rate_ == 8000


@pytest.mark.parametrize("params", [{"window": 25}, {"n_ceps": 30}, {"deltas": 3}, {"f_max": 9000}])
def test_bad_parameters(tone, params):
    with pytest.raises(ValueError, match=next(iter(params))):
        MFCCFeaturizer(**params).fit_transform([tone(100)])


def test_log_mel_matches_the_textbook_less_its_level(rng):
    audio = Audio(rng.normal(0, 0.1, 8000), 16000)
    energies = np.exp(textbook_log_mel(audio.samples, 48, 400, "hann"))
    expected = np.log(energies + 10**-2.7 * energies.mean(axis=0))
    frames = LogMelFeaturizer().fit_transform([audio])[0]
    np.testing.assert_allclose(frames, expected - expected.mean(), atol=1e-3)


def test_denoising_matches_the_textbook(rng):
    audio = Audio(rng.normal(0, 0.1, 8000), 16000)
    energies = np.pad(
        np.exp(textbook_log_mel(audio.samples, 20, 400, "hann")), [(1, 1), (0, 0)], "edge"
    )
    smooth = (energies[:-2] + energies[1:-1] + energies[2:]) / 3
    expected = np.log(np.maximum(smooth - np.sort(smooth, axis=0)[len(smooth) // 5], smooth / 10))
    frames = LogMelFeaturizer(20, denoise=True, floor_db=None).fit_transform([audio])[0]
    np.testing.assert_allclose(frames, expected - expected.mean(), atol=2e-3)


def test_the_logarithm_is_exact_to_float32():
    for scale in np.geomspace(1e-20, 1e20, 9):
        energies = (scale * np.geomspace(0.1, 10, 1000)).astype(np.float32)
        expected = np.log(energies.astype(float))
        np.testing.assert_allclose(floored_log(energies), expected, rtol=3e-7, atol=3e-7)
