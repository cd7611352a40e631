"""Simulating and measuring rooms. Times are in seconds, and lengths in metres."""

from sklspk.acoustics._measures import direct_to_reverberant_ratio, measure_rt60
from sklspk.acoustics._simulation import simulate_rir

__all__ = ["direct_to_reverberant_ratio", "measure_rt60", "simulate_rir"]
