"""Checks that a room, the things in it, and its reverberation time can exist."""

from typing import Any

import numpy as np

from sklspk.acoustics._images import SPEED_OF_SOUND
from sklspk.audio import MAX_CHANNELS

LONGEST_RT60 = 20.0
_LONGEST_SIDE = 200.0
_FEWEST_REFLECTIONS = 6  # 10 dB at each: walls that absorb 90 %


def as_numbers(name: str, value: Any, shapes: list[tuple[int, ...]], form: str) -> np.ndarray:
    try:
        array = np.array(value, dtype=float)
    except (TypeError, ValueError):
        array = np.array(np.nan)
    if array.shape not in shapes or not np.isfinite(array).all():
        raise ValueError(f"{name} must be {form}; got {value!r}.")
    return array


def check_room(room: Any) -> np.ndarray:
    size = as_numbers("room", room, [(3,)], "its length, width and height in metres")
    if size.min() < 0.5 or size.max() > _LONGEST_SIDE:
        raise ValueError(f"room is in metres, from 0.5 to {_LONGEST_SIDE:g} a side; got {room!r}.")
    return size


def check_points(name: str, points: Any) -> np.ndarray:
    shapes = [(3,), *((n, 3) for n in range(1, MAX_CHANNELS + 1))]
    return np.atleast_2d(as_numbers(name, points, shapes, "(x, y, z) in metres, or rows of them"))


def check_inside(name: str, points: np.ndarray, room: np.ndarray) -> None:
    for point in points:
        if (point < 0).any() or (point > room).any():
            raise ValueError(
                f"The {name} at {point.tolist()} is outside the room, which runs from 0 to "
                f"{room.tolist()} m."
            )


def shortest_rt60(room: np.ndarray) -> float:
    mean_free_path = 2 / (1 / room).sum()
    return float(_FEWEST_REFLECTIONS * mean_free_path / SPEED_OF_SOUND)


def check_rt60(rt60: Any, room: np.ndarray) -> np.ndarray:
    """One T60, or one for each octave, as a 1-D array."""
    form = "a time in seconds, or six for the octaves from 125 Hz to 4 kHz"
    times = np.atleast_1d(as_numbers("rt60", rt60, [(), (6,)], form))
    if times.max() > LONGEST_RT60:
        raise ValueError(
            f"rt60={times.max():g} is above the limit of {LONGEST_RT60:g} seconds. If it is in "
            f"milliseconds, write {times.max() / 1000:g}."
        )
    if times.min() < shortest_rt60(room):
        raise ValueError(
            f"A room of {room.round(2).tolist()} m cannot have rt60={times.min():g}: with walls "
            f"that absorb 90 % it is still {shortest_rt60(room):.3f} s. Raise rt60 or shrink it."
        )
    return times
