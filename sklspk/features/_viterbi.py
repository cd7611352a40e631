"""Paths through time: the pitch track over T frames and P states, and voicing."""

import numpy as np

from sklspk.kernels import f32, kernel


@kernel
def best_track(
    correlations: np.ndarray, bias: np.ndarray, weights: np.ndarray, glide: float, leap: float
) -> np.ndarray:
    """Viterbi: a step costs ``glide`` for each state crossed, and never more than ``leap``."""
    n_frames, n_states = correlations.shape
    totals = np.zeros((n_frames, n_states), np.float32)
    reach, shifted = np.zeros(n_states, np.float32), np.empty(n_states, np.float32)
    for t in range(n_frames):
        row, best = totals[t], f32(-1e30)
        for p in range(n_states):
            row[p] = reach[p] + weights[t] * (correlations[t, p] + bias[p])
            best = row[p] if row[p] > best else best
        for p in range(n_states):
            reach[p] = max(row[p] - best, -leap)
        step = 1
        while step < n_states and step * glide < leap:
            cost, above, moved = f32(step * glide), reach[step:], shifted[step:]
            for p in range(n_states):
                shifted[p] = reach[p]
            for p in range(n_states - step):
                reach[p] = max(reach[p], moved[p] - cost)
            for p in range(n_states - step):
                above[p] = max(above[p], shifted[p] - cost)
            step *= 2
    track = np.empty(n_frames, np.int64)
    track[-1] = totals[-1].argmax()
    for t in range(n_frames - 2, -1, -1):
        for p in range(n_states):
            shifted[p] = totals[t, p] - min(glide * f32(abs(p - track[t + 1])), leap)
        track[t] = shifted.argmax()
    return track


@kernel
def peaks_near(correlations: np.ndarray, track: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The place, between states, and the height of the peak that the track rides on."""
    places, heights = np.empty(len(track)), np.empty(len(track))
    for t in range(len(track)):
        row, p = correlations[t], track[t]
        for _ in range(3):
            if p + 1 < len(row) and row[p + 1] > row[p]:
                p += 1
            elif p > 0 and row[p - 1] > row[p]:
                p -= 1
        places[t], heights[t] = p, row[p]
        if p > 0 and p < len(row) - 1:
            bend = min(row[p - 1] - 2 * row[p] + row[p + 1], -1e-9)
            places[t] += min(0.5, max(-0.5, (row[p - 1] - row[p + 1]) / (2 * bend)))
    return places, heights


@kernel
def smooth_voicing(log_odds: np.ndarray, switch: float) -> np.ndarray:
    """Posteriors of a two-state chain, by the forward-backward recursion."""
    odds = np.exp(log_odds)
    total = odds.copy()
    for direction in (1, -1):
        carried = 1.0
        for t in range(len(odds)):
            at = t if direction == 1 else len(odds) - 1 - t
            total[at] *= carried
            belief = carried * odds[at]
            carried = (belief * (1 - switch) + switch) / (belief * switch + 1 - switch)
    return total / (1 + total)
