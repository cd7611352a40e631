import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

import sklspk
from sklspk import (
    Audio,
    FrameUnion,
    MFCCFeaturizer,
    NoiseAugmenter,
    PitchVoicing,
    SilenceRemover,
    TelephoneChannel,
)
from sklspk.audio import mix_down, resample
from sklspk.datasets import make_speakers
from sklspk.speech import detect_speech, measure_quality, prepare_speech
from sklspk.speech._pauses import _quantile


@pytest.fixture(scope="module")
def clip(speech):
    return speech.data[1].samples


def in_tone(clip, seconds, level_db, rng):
    tone = rng.normal(0, clip.std() * 10 ** (level_db / 20), (3, round(seconds * 16000)))
    return Audio(np.r_[tone[0], clip, tone[1], clip, tone[2]], 16000)


@pytest.mark.parametrize("level_db", [-300, -38, -20])
@pytest.mark.parametrize("seconds", [1, 30])
def test_speech_is_found_whatever_the_pauses(clip, rng, seconds, level_db):
    times = detect_speech(in_tone(clip, seconds, level_db, rng))
    expected = seconds + np.array([[0, 1.5], [1.5 + seconds, 3 + seconds]])
    np.testing.assert_allclose(times, expected, atol=0.2)


def test_neither_gain_offset_nor_a_click_moves_the_times(clip, rng):
    samples = in_tone(clip, 2, -38, rng).samples
    clicked = samples.copy()
    clicked[40000:40020] = 9
    for other in (samples * 1e-3, samples + 0.2, clicked):
        np.testing.assert_allclose(
            detect_speech(Audio(other, 16000)), detect_speech(Audio(samples, 16000)), atol=0.11
        )


@pytest.mark.parametrize("samples", [np.zeros(0), np.zeros(8000), np.full((8000, 2), [0.1, -0.1])])
def test_silence_has_no_speech(samples):
    assert detect_speech(Audio(samples, 8000)).shape == (0, 2)
    assert measure_quality(Audio(samples, 8000)).seconds == 0


def test_long_pauses_do_not_blind_the_finer_detectors(clip, rng):
    long = [in_tone(clip, 30, -38, rng)]
    assert SilenceRemover().fit_transform(long)[0].duration < 3.5
    assert len(MFCCFeaturizer(vad=True, drop_silence=False).fit_transform(long)[0]) < 310


def test_a_union_stays_aligned_and_pitch_alone_keeps_every_frame(clip, rng):
    padded = [in_tone(clip, 2, -38, rng)]
    assert len(PitchVoicing().fit_transform(padded)[0]) == 901
    joined, alone = (stage.fit_transform(padded)[0] for stage in (FrameUnion(), MFCCFeaturizer()))
    np.testing.assert_allclose(joined[:, :-2], alone, atol=1e-4)
    assert len(joined) < 340


def test_opposite_offsets_are_not_opposite_polarity(clip):
    np.testing.assert_allclose(mix_down(clip[:, None] + np.float32([0.3, -0.3])), clip, atol=1e-6)


def test_the_band_is_found_from_the_signal(speech):
    rows = NoiseAugmenter("white", 35, random_state=0).corrupt(speech.data[::6])
    assert {measure_quality(row).high_hz for row in rows} == {8000}
    for row in rows:
        assert (
            3600 < measure_quality(Audio(resample(row.samples, 16000, 8000), 8000)).high_hz < 4000
        )
    for row in TelephoneChannel(random_state=0).corrupt(rows):
        assert measure_quality(row).low_hz == 300
        assert 3200 < measure_quality(row).high_hz < 3900


def test_filling_adds_only_what_is_missing(speech):
    call = TelephoneChannel().corrupt(speech.data[:1])[0].samples
    before, after = (
        np.abs(np.fft.rfft(x)) for x in (call, prepare_speech(call, 16000, min_pause=None))
    )
    hz = np.fft.rfftfreq(len(call), 1 / 16000)
    kept, treble = (hz > 500) & (hz < 2800), (hz > 4500) & (hz < 7000)
    np.testing.assert_allclose(after[kept], before[kept], atol=0.01 * before.max())
    assert after[treble].mean() > 5 * before[treble].mean()


def test_a_tone_is_not_filled(tone):
    samples = tone(3000).samples
    np.testing.assert_allclose(prepare_speech(samples, 16000), samples, atol=1e-5)


def test_the_union_model_leaves_missing_bands_out(subbands, speech):
    model = sklspk.UnionGMMClassifier(4, n_corrupted=0).fit(subbands, speech.target)
    narrow = [np.where(np.arange(48) < 40, frames, 0) for frames in subbands[:3]]
    before = model.score_speakers(narrow)
    model.speakers_["means"][0, ..., 40:] += 1
    np.testing.assert_allclose(model.score_speakers(narrow), before, atol=1e-4)


def test_jfk_refuses_a_band_that_it_was_not_fitted_on(speech):
    wide = NoiseAugmenter("white", 35, random_state=0).corrupt(speech.data[:3])
    calls = TelephoneChannel().corrupt(wide)
    with pytest.raises(ValueError, match=r"row 0.*sample_rate=8000"):
        sklspk.WaveletJFK().fit(wide).transform(calls)
    assert len(sklspk.WaveletJFK(sample_rate=8000).fit(wide).transform(calls)) == 3


@pytest.mark.parametrize(
    "back",
    [
        [sklspk.GMMClassifier()],
        [sklspk.GMMUBMVerifier()],
        [sklspk.IVectorExtractor(), sklspk.PLDAScorer()],
    ],
    ids=repr,
)
def test_repeated_rows_count_once(back):
    speech = make_speakers(4, 3, duration=1)
    model = make_pipeline(MFCCFeaturizer(), *back)
    once, repeated = (
        sklspk.score_speakers(
            model.fit(np.repeat(speech.data, n), np.repeat(speech.target, n)), speech.data
        )
        for n in (1, 5)
    )
    np.testing.assert_allclose(repeated, once, atol=0.01 * np.abs(once).max())


@pytest.mark.parametrize(
    "name", ["GMMUBMVerifier", "BayesNetVerifier", "CosineScorer", "PLDAScorer"]
)
def test_a_verifier_needs_two_speakers(name, speech):
    stage = getattr(sklspk, name)()
    front = sklspk.WaveletJFK() if stage.input_kind == "vectors" else FrameUnion()
    with pytest.raises(ValueError, match="then enroll this one"):
        make_pipeline(front, stage).fit(speech.data[:4], speech.target[:4])


def test_selection_agrees_with_sorting(rng):
    for size in rng.integers(1, 60, 200):
        values, counted, share = (
            rng.integers(9, size=size).astype("f4"),
            rng.random(size) < 0.7,
            rng.random(),
        )
        counted[0] = True
        assert (
            _quantile(values, counted, share)
            == np.sort(values[counted])[int(share * counted.sum())]
        )
