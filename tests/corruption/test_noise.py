import pickle
import shutil

import numpy as np
import pytest
import soundfile
from scipy import signal, stats
from sklearn.pipeline import make_pipeline

from sklspk import Audio, NoiseAugmenter


def added(stage, audio):
    return stage.corrupt([audio])[0].samples.astype(float) - audio.samples


def snr(audio, noise):
    return 10 * np.log10(np.mean(audio.samples.astype(float) ** 2) / np.mean(noise**2))


@pytest.mark.parametrize("noise", ["white", "pink", "brown", "tonal", "melody", "babble"])
@pytest.mark.parametrize("channels", [1, 2])
def test_synthetic_noise_has_the_asked_snr(speech, noise, channels):
    audio = Audio(np.tile(speech.data[0].samples[:, None], channels), 16000)
    assert snr(audio, added(NoiseAugmenter(noise, -5), audio)) == pytest.approx(-5, abs=0.01)


@pytest.mark.parametrize("in_memory", [False, True])
@pytest.mark.parametrize(
    ("sound", "gap", "rate", "channels"),
    [(0.1, 0, 16000, 1), (5, 0, 44100, 2), (0.2, 20, 8000, 1), (1.5, 0, 16000, 1)],
)
def test_recorded_noise_has_the_asked_snr(
    speech, tmp_path, rng, sound, gap, rate, channels, in_memory
):
    samples = np.zeros((int((gap + sound) * rate), channels))
    samples[gap * rate :] = rng.normal(0, 0.1, samples[gap * rate :].shape)
    soundfile.write(tmp_path / "noise.flac", samples, rate)
    stage = NoiseAugmenter(Audio(samples, rate) if in_memory else tmp_path, 7, random_state=0)
    for audio in speech.data[:8]:
        assert snr(audio, added(stage, audio)) == pytest.approx(7, abs=0.01)


def test_white_noise_is_gaussian_and_uncorrelated(tone):
    noise = added(NoiseAugmenter("white", 0, random_state=0), tone(100, 10))
    assert stats.kstest(noise / noise.std(), "norm").pvalue > 0.01
    assert np.abs(signal.correlate(noise, noise)[len(noise) :]).max() < 0.02 * (noise @ noise)


@pytest.mark.parametrize(("noise", "slope"), [("white", 0), ("pink", -1), ("brown", -2)])
def test_colours(tone, noise, slope):
    hz, power = signal.welch(added(NoiseAugmenter(noise, 0), tone(100, 10)), 16000, nperseg=1024)
    fitted = np.polyfit(np.log(hz[8:400]), np.log(power[8:400]), 1)[0]
    assert fitted == pytest.approx(slope, abs=0.06)


def test_active_and_segmental_snr_ignore_pauses(tone):
    loud, soft = tone(500).samples, tone(500, amplitude=0.02).samples
    audio = Audio(np.r_[loud, np.zeros(32000), soft], 16000)
    noise = added(NoiseAugmenter("white", 10, snr_mode="active"), audio)
    assert snr(audio, noise) == pytest.approx(10 - 10 * np.log10(2), abs=0.01)
    noise = added(NoiseAugmenter("pink", 10, snr_mode="segmental"), audio)
    starts = [start for start in range(0, 64000, 320) if audio.samples[start:][:320].any()]
    levels = [snr(Audio(audio.samples[i:][:320], 16000), noise[i:][:320]) for i in starts]
    assert np.mean(levels) == pytest.approx(10, abs=0.01)


def test_mixing_percentage(tone):
    audio = tone(500)
    mixed = NoiseAugmenter("white", noise_percent=30).corrupt([audio])[0].samples
    assert np.std(mixed - 0.7 * audio.samples) == pytest.approx(0.3 * audio.samples.std(), rel=1e-3)


def test_a_range_is_drawn_for_each_row(speech):
    stage = NoiseAugmenter("white", (0, 20), random_state=0)
    levels = [snr(audio, added(stage, audio)) for audio in speech.data]
    assert 0 <= min(levels) < 3
    assert 17 < max(levels) <= 20


def test_rows_and_chained_stages_never_share_noise(speech):
    stage = NoiseAugmenter("white", 0, random_state=0)
    once = stage.corrupt(speech.data[:1])[0]
    noises = [added(stage, audio) for audio in (speech.data[0], speech.data[1], once)]
    assert np.abs(np.corrcoef(noises) - np.eye(3)).max() < 0.05


def test_noise_is_the_same_when_a_corpus_moves(speech_folder, tmp_path):
    path = next(speech_folder.rglob("*.wav"))
    rows = NoiseAugmenter().corrupt([path, shutil.copy(path, tmp_path)])
    np.testing.assert_array_equal(rows[0].samples, rows[1].samples)


def test_when(speech):
    X = speech.data[:2]
    with pytest.raises(ValueError, match=r"corrupt.*when"):
        NoiseAugmenter().fit(X).transform(X)
    assert NoiseAugmenter(when="fit").fit(X).transform(X)[0] is X[0]
    assert NoiseAugmenter(when="always").fit(X).transform(X)[0] is not X[0]
    pipeline = make_pipeline(NoiseAugmenter(), "passthrough")
    assert pipeline.fit_transform(X)[0] is not X[0]
    assert pipeline[0].transform(X)[0] is X[0]


def test_rows_hold_no_noise_bank_and_ignore_later_changes(speech, rng):
    stage = NoiseAugmenter([Audio(rng.normal(0, 0.1, 500_000), 16000) for _ in range(4)], 5)
    row = stage.corrupt(speech.data[:1])[0]
    assert len(pickle.dumps(row)) < 2.1 * speech.data[0].samples.nbytes
    stage.set_params(snr_db=50)
    assert snr(speech.data[0], row.samples - speech.data[0].samples) == pytest.approx(5, abs=0.01)


def test_only_the_excerpt_is_read(speech, tmp_path, rng, monkeypatch):
    soundfile.write(tmp_path / "long.wav", rng.normal(0, 0.1, 16000 * 60), 16000)
    sizes, read = [], soundfile.SoundFile.read
    monkeypatch.setattr(
        soundfile.SoundFile, "read", lambda self, n, **kw: sizes.append(n) or read(self, n, **kw)
    )
    added(NoiseAugmenter(tmp_path), speech.data[0])
    assert 24000 <= sum(sizes) < 25000


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"noise": "whte"}, "'white'"),
        ({"noise": np.zeros(10)}, "Audio"),
        ({"noise": Audio(np.zeros(50000), 16000)}, "silent"),
        ({"snr_db": [0, 10]}, "tuple"),
        ({"snr_db": (10, 0)}, "low, high"),
        ({"snr_db": np.nan}, "snr_db"),
        ({"when": "never"}, "always"),
    ],
)
def test_bad_parameters(speech, params, message):
    with pytest.raises((ValueError, FileNotFoundError), match=message):
        NoiseAugmenter(**params).corrupt(speech.data[:1])


def test_a_much_used_recording_is_kept_until_its_file_changes(speech, tmp_path, rng, monkeypatch):
    path, reads, read = tmp_path / "noise.wav", [], soundfile.SoundFile.read
    soundfile.write(path, rng.normal(0, 0.1, 16000 * 9), 16000)
    monkeypatch.setattr(
        soundfile.SoundFile, "read", lambda *args, **kw: reads.append(1) or read(*args, **kw)
    )
    row = NoiseAugmenter(path, random_state=0).corrupt(speech.data[:1])[0]
    heard = [row.samples for _ in range(9)]
    assert len(reads) == 3
    np.testing.assert_array_equal(heard[0], heard[-1])
    soundfile.write(path, rng.normal(0, 0.1, 16000 * 8), 16000)
    assert not np.allclose(row.samples, heard[0])
