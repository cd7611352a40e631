"""The three meanings of a signal-to-noise ratio."""

from typing import Literal, TypeAlias

import numpy as np

from sklspk.audio import mean_power, signal_power, usable_signal
from sklspk.speech import block_powers, is_active

SnrMode: TypeAlias = Literal["clip", "active", "segmental"]
SNR_MODES = ("clip", "active", "segmental")
NOISE_GAP = 10 ** (-25 / 10)  # of a noise's power: anything fainter is a gap or a tail


def power_ratio(speech: np.ndarray, noise: np.ndarray, sample_rate: int, mode: SnrMode) -> float:
    """The SNR of ``speech + noise`` as a plain ratio. See ``NoiseAugmenter`` for the modes."""
    noise_power = mean_power(noise)
    if not noise_power:
        raise ValueError("the noise is silent over this clip. Use another noise.")
    if mode == "clip":
        return signal_power(speech) / noise_power
    powers = block_powers(usable_signal(speech), sample_rate)
    active = is_active(powers)
    if mode == "active":
        return float(powers[active].mean()) / noise_power
    noise_powers = block_powers(noise, sample_rate)
    # In a gap of the noise the SNR is huge, and averaging it in would make the rest deafening.
    counted = active & (noise_powers > NOISE_GAP * noise_power)
    if not counted.any():
        raise ValueError("the noise is silent wherever there is speech. Use snr_mode='clip'.")
    return float(np.exp(np.log(powers[counted] / noise_powers[counted]).mean()))
