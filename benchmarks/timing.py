"""What the speed benchmarks share: the clock, the speech and the report."""

import time
import tracemalloc
from collections.abc import Callable
from functools import cache

import numpy as np
from protocols import decoded, load_protocol

from sklspk import Audio


def best_time(work: Callable[[], object], repeats: int = 3) -> float:
    """The best of three, after a warm-up."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_megabytes(work: Callable[[], object]) -> float:
    """The most that NumPy and numba allocate at once."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


@cache
def speech_clips() -> list[Audio]:
    """720 clips of 3 s at 16 kHz, in memory."""
    protocol = load_protocol("identify-short")
    return decoded([*protocol["train"].data, *protocol["test"].data])


def report(work: str, ours: float, peer: str, theirs: float, target: float, note: str = "") -> None:
    verdict = "ok" if theirs / ours >= target else "MISSED"
    print(
        f"{work}: {1e3 * ours:.3g} ms; {peer}: {1e3 * theirs:.4g} ms; {theirs / ours:.2f}x "
        f"(target {target:g}x, {verdict}) {note}",
        flush=True,
    )


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.corrcoef(np.ravel(first), np.ravel(second))[0, 1])
