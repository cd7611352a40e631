"""Simulating and measuring rooms. Times are in seconds, and lengths in metres."""

from sklspk.acoustics._geometry import LONGEST_RT60, check_points, check_room, check_rt60
from sklspk.acoustics._measures import direct_arrival, direct_to_reverberant_ratio, measure_rt60
from sklspk.acoustics._offsets import (
    response_without_offset,
    signal_power,
    usable_signal,
    without_offset,
)
from sklspk.acoustics._simulation import simulate_rir

__all__ = [
    "LONGEST_RT60",
    "check_points",
    "check_room",
    "check_rt60",
    "direct_arrival",
    "direct_to_reverberant_ratio",
    "measure_rt60",
    "response_without_offset",
    "signal_power",
    "simulate_rir",
    "usable_signal",
    "without_offset",
]
