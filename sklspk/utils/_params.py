"""Checks of parameter values, with messages that say what is allowed."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

Range: TypeAlias = float | tuple[float, float]


def _is_number(value: object, low: float, high: float) -> bool:
    return (
        isinstance(value, Real)
        and not isinstance(value, bool)
        and math.isfinite(value)
        and low <= float(value) <= high
    )


def _bounds(low: float, high: float) -> str:
    if math.isfinite(high):
        return f" from {low:g} to {high:g}"
    return f" of at least {low:g}" if math.isfinite(low) else ""


def check_number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> None:
    if not _is_number(value, low, high):
        raise ValueError(f"{name} must be a number{_bounds(low, high)}; got {value!r}.")


def check_count(
    name: str, value: object, low: int = 1, high: float = math.inf, *, also: Collection[object] = ()
) -> None:
    """Require an integer in ``low..high``, or one of the special values ``also``."""
    if not (isinstance(value, Integral) and _is_number(value, low, high)) and value not in also:
        others = "".join(f" or {other!r}" for other in also)
        raise ValueError(f"{name} must be an integer{_bounds(low, high)}{others}; got {value!r}.")


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def check_range(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> None:
    """Require a number, or a ``(low, high)`` tuple that stands for a uniform range."""
    ends: Any = value if isinstance(value, tuple) and len(value) == 2 else (value, value)
    if not (all(_is_number(end, low, high) for end in ends) and ends[0] <= ends[1]):
        raise ValueError(
            f"{name} must be a number{_bounds(low, high)}, or a tuple (low, high) of two such "
            f"numbers to draw from; got {value!r}."
        )


def draw(value: Range, rng: np.random.Generator) -> float:
    """The number itself, or a uniform draw from the range.

    Both use up one random number, so that what is drawn next is the same across a grid.
    """
    low, high = value if isinstance(value, tuple) else (value, value)
    return float(rng.uniform(low, high))
