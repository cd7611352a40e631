import numpy as np
import pytest
from sklearn.base import clone

from sklspk import Audio, FrameUnion, MFCCFeaturizer, NoiseAugmenter, PitchVoicing, TelephoneChannel


def harmonic(f0):
    phase = 2 * np.pi * np.cumsum(f0) / 16000
    return 0.1 * sum(np.sin(k * phase) / k for k in range(1, 16))


@pytest.mark.parametrize(
    "condition", [None, TelephoneChannel("gsm"), NoiseAugmenter("white", 0, random_state=0)]
)
def test_a_glide_between_two_pauses(condition):
    f0 = np.geomspace(70, 380, 32000)
    X = [Audio(np.pad(harmonic(f0), 8000), 16000)]
    track = PitchVoicing().fit_transform(condition.corrupt(X) if condition else X)[0]
    np.testing.assert_allclose(track[53:247, 0], f0[::160][3:-3], rtol=0.03)
    assert not track[np.r_[:46, 255:301], 0].any()
    np.testing.assert_array_equal(track[:, 0] > 0, track[:, 1] > 0.5)


def test_a_tone_has_its_pitch_and_hiss_has_none(tone, rng):
    pure, hiss = PitchVoicing().fit_transform([tone(200), Audio(rng.normal(0, 0.1, 32000), 16000)])
    np.testing.assert_allclose(pure[3:-3, 0], 200, rtol=0.005)
    assert np.mean(hiss[:, 0] > 0) < 0.05


def test_the_union_joins_columns_and_decodes_once(speech):
    decodings = []
    row = speech.data[0].map(lambda samples, rate: decodings.append(rate) or samples)
    members = [("mfcc", MFCCFeaturizer()), ("pitch", PitchVoicing())]
    joined = clone(FrameUnion(members)).set_params(mfcc__n_ceps=5).fit_transform([row])[0]
    assert len(decodings) == 1
    apart = [stage.fit_transform([row])[0] for stage in (MFCCFeaturizer(5), PitchVoicing())]
    np.testing.assert_array_equal(joined, np.hstack(apart))
    with pytest.raises(ValueError, match="do not line up"):
        FrameUnion(members).set_params(pitch__hop=0.02).fit_transform([row])
