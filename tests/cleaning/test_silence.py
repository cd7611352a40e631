import numpy as np
import pytest

from sklspk import Audio, SilenceRemover


@pytest.mark.parametrize("hiss", [0, 0.01])
def test_pauses_go_and_margins_stay(tone, rng, hiss):
    burst, pause = tone(300, 0.5).samples, np.zeros(16000)
    samples = np.r_[pause, burst, pause, burst, pause]
    audio = Audio(samples + rng.normal(0, hiss, len(samples)), 16000)
    assert SilenceRemover(margin=0.06).fit_transform([audio])[0].duration == pytest.approx(1.24)


def test_a_steady_sound_is_kept_whole(tone):
    assert SilenceRemover().fit_transform([tone(300, 1.003)])[0].duration == pytest.approx(1.003)
