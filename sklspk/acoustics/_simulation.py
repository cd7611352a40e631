"""``simulate_rir``."""

from typing import Any, NamedTuple

import numpy as np
from scipy import fft

from sklspk.acoustics._bands import OCTAVES, band_pass, join_octaves
from sklspk.acoustics._decay import decay_time, schroeder_curve
from sklspk.acoustics._geometry import (
    LONGEST_RT60,
    as_numbers,
    check_inside,
    check_points,
    check_room,
    check_rt60,
)
from sklspk.acoustics._images import SPEED_OF_SOUND, decay_rates, image_response, walls_for
from sklspk.audio import Audio, check_sample_rate
from sklspk.utils import RandomState, draw_seed

_MOST_IMAGES = 2e9
_MOST_SAMPLES = 2e7
_TOLERANCE = 0.01
_MOST_ROUNDS = 8
_CROSSFADE = 0.01
# Images are all positive, and pile up into a swell below hearing that no room has.
_HIGH_PASS_HZ = 10.0


def _diffuse_noise(microphones: np.ndarray, n_samples: int, rate: int, seed: int) -> np.ndarray:
    """``(n, n_microphones)`` of unit power, with the coherence of a diffuse field."""
    rng, size = np.random.default_rng(seed), fft.next_fast_len(n_samples, real=True)
    noise = rng.standard_normal((size, len(microphones)))
    if len(microphones) == 1:
        return noise[:n_samples]
    gaps = np.linalg.norm(microphones[:, None] - microphones, axis=2)
    spectrum, hz = fft.rfft(noise, axis=0), fft.rfftfreq(size, 1 / rate)
    for start in range(0, len(hz), 1024):
        coherence = np.sinc(2 / SPEED_OF_SOUND * hz[start : start + 1024, None, None] * gaps)
        mixing = np.linalg.cholesky(coherence + 1e-9 * np.eye(len(gaps)))
        spectrum[start : start + 1024] = (mixing @ spectrum[start : start + 1024, :, None])[..., 0]
    return fft.irfft(spectrum, size, axis=0)[:n_samples]


class _Renderer(NamedTuple):
    room: np.ndarray
    source: np.ndarray
    microphones: np.ndarray
    n_samples: int
    rate: int
    n_exact: int
    tail: np.ndarray | None

    def _band(self, walls: np.ndarray, rates: np.ndarray) -> np.ndarray:
        """``(n, n_microphones)``, for six walls and the tail's decay rates."""
        # The images run on past the early part, so that the high-pass meets no sudden end there.
        n_images = min(self.n_samples, self.n_exact + self.rate // 30)
        early = np.column_stack(
            [
                image_response(self.room, self.source, microphone, walls, n_images, self.rate)
                for microphone in self.microphones
            ]
        )
        size = fft.next_fast_len(n_images + self.rate // 5, real=True)
        gains = 1 - 1 / (1 + (fft.rfftfreq(size, 1 / self.rate) / _HIGH_PASS_HZ) ** 4)
        early = fft.irfft(fft.rfft(early, size, axis=0) * gains[:, None], size, axis=0)[
            : self.n_exact
        ]
        if self.tail is None:
            return early
        times, coarse = np.arange(self.n_samples) / self.rate, np.linspace(0, 1, 64) ** 2
        coarse *= times[-1]
        remaining = np.exp(-np.outer(coarse, rates - rates.min())).mean(axis=1)
        decay = np.interp(times, coarse, np.log(remaining)) - rates.min() * times
        # As many images arrive in a sample as rooms fit into its shell, each at 1 / (4 pi d).
        energy = SPEED_OF_SOUND / (4 * np.pi * self.room.prod() * self.rate)
        fade = np.clip((times - self.n_exact / self.rate) / _CROSSFADE + 1, 0, 1)
        out = self.tail * np.sqrt(energy * fade * np.exp(decay))[:, None]
        out[: self.n_exact] += early * np.sqrt(1 - fade[: self.n_exact, None])
        return out

    def render(self, walls: list[np.ndarray], rates: list[np.ndarray]) -> np.ndarray:
        bands = np.array([self._band(*band) for band in zip(walls, rates, strict=True)])
        return bands[0] if len(bands) == 1 else join_octaves(bands, self.rate)

    def _measured(self, response: np.ndarray, n_bands: int) -> np.ndarray:
        """Between T20 and T30, so that either estimator agrees."""
        times = []
        for centre in OCTAVES[:n_bands]:
            band = (
                band_pass(response, min(centre, self.rate / 2), 1.0, self.rate)
                if n_bands > 1
                else response
            )
            curve = schroeder_curve(np.square(band).sum(axis=1))
            times.append(
                np.sqrt(decay_time(curve, self.rate, 20) * decay_time(curve, self.rate, 30))
            )
        return np.array(times)

    def render_rt60(self, wanted: np.ndarray) -> np.ndarray:
        """Render, measure and correct: the formulas alone miss by up to a quarter."""
        nominal, best, least, step = wanted * (0.9 if self.tail is None else 1), None, np.inf, 1.0
        for _ in range(_MOST_ROUNDS):
            walls = [walls_for(self.room, time) for time in nominal]
            response = self.render(walls, list(np.log(1e6) / nominal[:, None]))
            errors = np.log(self._measured(response, len(wanted)) / wanted)
            if (worst := np.abs(errors).max()) < least:
                best, least = response, worst
            else:
                step *= 0.6
            if least < _TOLERANCE:
                break
            nominal = np.clip(nominal * np.exp(-step * errors), wanted / 2, wanted * 1.6)
        return np.asarray(best)


def _check_walls(reflection: Any) -> list[np.ndarray]:
    form = "a coefficient, six for the walls, or 6 walls x 6 octaves"
    walls = as_numbers("reflection", reflection, [(), (6,), (6, 6)], form)
    if walls.min() < 0 or walls.max() > 1:
        raise ValueError(f"Reflection coefficients run from 0 to 1; got {reflection!r}.")
    return list(walls.T) if walls.ndim == 2 else [np.broadcast_to(walls, 6).copy()]


def _decay_length(room: np.ndarray, walls: list[np.ndarray]) -> float:
    """Seconds until the slowest band has fallen 60 dB."""
    times = np.geomspace(0.01, LONGEST_RT60, 200)
    levels = [np.exp(-np.outer(times, decay_rates(room, band))).mean(axis=1) for band in walls]
    if not (quiet := np.max(levels, axis=0) < 1e-6).any():
        raise ValueError(f"These walls ring for over {LONGEST_RT60:g} s. Lower the coefficients.")
    return float(times[quiet.argmax()])


def simulate_rir(
    room: Any,
    source: Any,
    microphones: Any,
    *,
    rt60: Any = None,
    reflection: Any = None,
    sample_rate: int = 16000,
    exact: bool = False,
    random_state: RandomState = 0,
) -> Audio:
    """The impulse response of a box-shaped room, by the image-source method.

    Sample 0 is the moment of emission, and the direct sound has amplitude 1 / (4 pi distance).

    Parameters
    ----------
    room : (3,)
        Length, width and height in metres.
    source : (3,)
        Metres from the corner.
    microphones : (3,) or (n_microphones, 3)
    rt60 : float or (6,), optional
        The reverberation time in seconds, or one for each octave from 125 Hz to 4 kHz. The walls
        are adjusted until the response measures so.
    reflection : float, (6,) or (6 walls, 6 octaves), optional
        Instead, the walls' pressure reflection coefficients, in the order x = 0, x = length,
        y = 0, y = width, floor, ceiling.
    sample_rate : int
    exact : bool
        Use images throughout. By default, noise with the same decay and the coherence of a diffuse
        field takes over about 50 ms after the direct sound, or sooner in a dry room.
    random_state : int, NumPy generator or None
        Seeds that noise.

    Returns
    -------
    Audio
        With a channel for each microphone.
    """
    size, rate = check_room(room), check_sample_rate(sample_rate)
    speaker = as_numbers("source", source, [(3,)], "(x, y, z) in metres")
    ears = check_points("microphones", microphones)
    check_inside("source", speaker[None], size)
    check_inside("microphone", ears, size)
    distances = np.linalg.norm(ears - speaker, axis=1)
    if distances.min() < 0.01:
        raise ValueError("A microphone is within 1 cm of the source. Move them apart.")
    if (rt60 is None) == (reflection is None):
        raise ValueError("Give either rt60 or reflection, to say how the room reverberates.")
    times = np.zeros(0) if rt60 is None else check_rt60(rt60, size)
    walls = [] if reflection is None else _check_walls(reflection)
    flight = distances.max() / SPEED_OF_SOUND
    seconds = flight + (_decay_length(size, walls) if walls else 1.1 * times.max())
    mixing = min(0.05 + 0.001 * size.prod() ** 0.5, max(0.015, (seconds - flight) / 8))
    early = seconds if exact else min(seconds, flight + mixing)
    n_images = 4 / 3 * np.pi * (SPEED_OF_SOUND * early) ** 3 / size.prod() * len(ears)
    n_bands = len(walls) + len(times)
    if n_bands * n_images > _MOST_IMAGES or n_bands * seconds * rate * len(ears) > _MOST_SAMPLES:
        raise ValueError(
            f"This response needs over {_MOST_IMAGES:g} images or {_MOST_SAMPLES:g} samples. Use "
            "exact=False, a shorter reverberation or fewer microphones."
        )
    n_samples, seed = round(seconds * rate), draw_seed(random_state)
    tail = None if early == seconds else _diffuse_noise(ears, n_samples, rate, seed)
    renderer = _Renderer(size, speaker, ears, n_samples, rate, round(early * rate), tail)
    if walls:
        return Audio(renderer.render(walls, [decay_rates(size, band) for band in walls]), rate)
    return Audio(renderer.render_rt60(times), rate)
