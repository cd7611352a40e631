from itertools import product

import numpy as np
import pytest
from scipy import signal

from sklspk import Audio
from sklspk.acoustics import direct_to_reverberant_ratio, measure_rt60, simulate_rir

SCENE = (5, 4, 3), (1.2, 1.5, 1.4), (3.6, 2.3, 1.1)


def t30(h):
    levels = 10 * np.log10(np.cumsum(h[::-1].astype(float) ** 2)[::-1] / (h @ h) + 1e-30)
    kept = np.flatnonzero((levels < -5) & (levels > -35))
    return -60 / np.polyfit(kept / 16000, levels[kept], 1)[0]


def test_exact_images_match_the_textbook():
    room, source, microphone = map(np.array, SCENE)
    walls, times, expected = np.array([0.5, 0.6, 0.7, 0.4, 0.3, 0.8]), np.arange(600), 0
    for cell, flip in product(product(range(-3, 4), repeat=3), product((0, 1), repeat=3)):
        cell, flip = np.array(cell), np.array(flip)
        distance = np.linalg.norm((1 - 2 * flip) * source + 2 * cell * room - microphone)
        gain = np.prod(walls[::2] ** abs(cell - flip) * walls[1::2] ** abs(cell))
        expected += gain / (4 * np.pi * distance) * np.sinc(times - distance / 343 * 16000)
    response = simulate_rir(*SCENE, reflection=walls, exact=True).samples[:600]
    band = signal.butter(4, [200, 6000], "band", fs=16000, output="sos")
    np.testing.assert_allclose(*signal.sosfilt(band, [response, expected])[:, 50:], atol=1e-4)


@pytest.mark.parametrize("room", [(3, 4, 2.5), (7, 5, 3), (12, 10, 4)])
@pytest.mark.parametrize(("rt60", "exact"), [(0.1, False), (0.2, False), (2, False), (0.5, True)])
def test_the_t60_is_the_one_asked_for(room, rt60, exact, rng):
    source, microphone = rng.uniform(0.1, 0.9, (2, 3)) * room
    h = simulate_rir(room, source, microphone, rt60=rt60, exact=exact).samples
    assert t30(h) == pytest.approx(rt60, rel=0.15 if rt60 == 0.1 else 0.05)
    flight = np.linalg.norm(source - microphone) / 343 * 16000
    assert abs(np.abs(h[: int(flight) + 4]).argmax() - flight) < 1


def test_the_tail_carries_on_like_the_images():
    default, exact = (simulate_rir(*SCENE, reflection=0.9, exact=e).samples for e in (False, True))
    for span in (slice(1500, 3000), slice(4000, 6000)):
        assert default[span].std() == pytest.approx(exact[span].std(), rel=0.3)


def test_octaves():
    wanted = [1.2, 1.0, 0.8, 0.7, 0.6, 0.5]
    measured = measure_rt60(simulate_rir(*SCENE, rt60=wanted), bands="octave")
    np.testing.assert_allclose(list(measured.values()), wanted, rtol=0.1)


def test_the_tail_has_a_diffuse_fields_coherence():
    tail = simulate_rir(*SCENE[:2], [(3, 2, 1), (3.1, 2, 1)], rt60=15).samples[2000:80000]
    hz, coherence = signal.coherence(*tail.T, 16000, nperseg=128)
    np.testing.assert_allclose(coherence, np.sinc(2 * hz * 0.1 / 343) ** 2, atol=0.1)


def test_drr_falls_6_db_for_each_doubling():
    responses = [
        simulate_rir((12, 10, 4), (2, 4, 1.7), (2 + d, 4, 1.7), rt60=1) for d in (0.5, 1, 2, 4)
    ]
    np.testing.assert_allclose(np.diff([*map(direct_to_reverberant_ratio, responses)]), -6, atol=1)


def test_drr_windows():
    h = np.zeros(1000)
    h[[100, 110, 500]] = 0.8, 0.4, 0.4
    assert direct_to_reverberant_ratio(h, 16000) == pytest.approx(10 * np.log10(5))
    assert direct_to_reverberant_ratio(h, 16000, window=0) == pytest.approx(10 * np.log10(2))


@pytest.mark.parametrize(("seconds", "floor_db"), [(1, -200), (3, -35), (0.2, -200)])
@pytest.mark.filterwarnings("ignore:The band")
def test_measuring_survives_a_noise_floor_or_a_cut_tail(rng, seconds, floor_db):
    times = np.arange(int(seconds * 16000)) / 16000
    decay, noise = rng.normal(0, 0.1, (2, len(times)))
    response = Audio(decay * 10 ** (-3 * times / 0.6) + noise * 10 ** (floor_db / 20), 16000)
    assert measure_rt60(response) == pytest.approx(0.6, rel=0.06)
    upper = [time for hz, time in measure_rt60(response, bands="third").items() if hz >= 800]
    assert np.median(upper) == pytest.approx(0.6, rel=0.15)


@pytest.mark.parametrize("microphone", [SCENE[2], (1.5, 1.5, 1.4)])
@pytest.mark.parametrize("bands", [None, "octave", "third"])
@pytest.mark.parametrize("seconds", [0.02, 0.1, 0.2])
@pytest.mark.filterwarnings("ignore:The band")
def test_the_start_of_a_long_decay_is_too_short(microphone, bands, seconds):
    cut = simulate_rir(*SCENE[:2], microphone, rt60=1, random_state=0).segment(0, seconds)
    with pytest.raises(ValueError, match="too short"):
        measure_rt60(cut, bands=bands)


@pytest.mark.parametrize("microphone", [SCENE[2], (1.5, 1.5, 1.4)])
@pytest.mark.parametrize("seconds", [0.35, 0.5])
def test_a_straight_third_of_a_decay_is_enough(microphone, seconds):
    whole = simulate_rir(*SCENE[:2], microphone, rt60=1, random_state=0)
    assert measure_rt60(whole.segment(0, seconds)) == pytest.approx(1, rel=0.1)


def test_only_the_bands_that_are_cut_short_are_left_out():
    whole = simulate_rir(*SCENE, rt60=[2, 2, 1, 0.5, 0.4, 0.4], random_state=0)
    with pytest.warns(UserWarning, match="too short"):
        times = measure_rt60(whole.segment(0, 0.3), bands="octave")
    assert min(times) > 250
    assert times[4000] == pytest.approx(0.4, rel=0.1)


@pytest.mark.parametrize("measure", [measure_rt60, direct_to_reverberant_ratio])
@pytest.mark.parametrize("padding", [(0, 0), (3000, 0), (0, 3000)])
def test_offsets_do_not_change_a_measure(measure, padding):
    h = simulate_rir(*SCENE[:2], [(3, 2, 1), (3.1, 2, 1)], rt60=0.5, random_state=0).samples
    shifted = np.pad(h, [(0, padding[0]), (0, 0)]) + np.array([0.05, -0.002])
    shifted = np.pad(shifted, [(0, padding[1]), (0, 0)])
    assert measure(shifted, 16000) == pytest.approx(measure(h, 16000), rel=0.01)


@pytest.mark.parametrize(
    ("scene", "params", "message"),
    [
        ((SCENE[0], (6, 1, 1), SCENE[2]), {"rt60": 0.5}, "source.*outside"),
        ((*SCENE[:2], (1, 1, -1)), {"rt60": 0.5}, "microphone.*outside"),
        (SCENE, {"rt60": 300}, "milliseconds"),
        (SCENE, {"rt60": 0.02}, "cannot have"),
        (SCENE, {"rt60": 19, "exact": True}, "exact=False"),
        (SCENE, {"reflection": 1}, "Lower"),
        (SCENE, {}, "either"),
    ],
)
def test_impossible_rooms(scene, params, message):
    with pytest.raises(ValueError, match=message):
        simulate_rir(*scene, **params)
