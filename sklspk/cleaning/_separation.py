"""Multichannel NMF with jointly diagonal spatial covariances, and its Wiener filter.

F counts frequencies, M channels, T frames, N sources (the speech first) and K basis spectra. At
each frequency a matrix Q diagonalises both the speech's and the noise's full-rank covariance. The
powers Y = |Q x|² are then independent, with variances ``sum_n g[n, f, m] (W[n] H[n])[f, t]``, so
no matrix is inverted inside the loop. Updates lower the Itakura-Saito divergence.
"""

import numpy as np

from sklspk.cleaning._stft import adjoint, loaded, trace
from sklspk.kernels import f32, kernel

_TINY = f32(1e-12)
_NOISE_PASSES = 8


@kernel
def _gradients(
    Y: np.ndarray, g: np.ndarray, spectra: np.ndarray, up: np.ndarray, down: np.ndarray
) -> np.ndarray:
    """Fill the two signs ``(N, F, T)`` of the gradient by the spectra; return g's update factor."""
    n_sources, n_frequencies, n_frames = spectra.shape
    factors = np.empty_like(g)
    excess, inverse = np.empty(n_frames, np.float32), np.empty(n_frames, np.float32)
    for f in range(n_frequencies):
        for n in range(n_sources):
            up[n, f], down[n, f] = 0, 0
        for m in range(Y.shape[1]):
            inverse[:] = _TINY
            for n in range(n_sources):
                gain, own = g[n, f, m], spectra[n, f]
                for t in range(n_frames):
                    inverse[t] += gain * own[t]
            for t in range(n_frames):
                inverse[t] = f32(1) / inverse[t]
                excess[t] = Y[f, m, t] * inverse[t] * inverse[t]
            for n in range(n_sources):
                gain, own, rising, falling = g[n, f, m], spectra[n, f], up[n, f], down[n, f]
                above, below = _TINY, _TINY
                for t in range(n_frames):
                    rising[t] += gain * excess[t]
                    falling[t] += gain * inverse[t]
                    above += own[t] * excess[t]
                    below += own[t] * inverse[t]
                factors[n, f, m] = np.sqrt(above / below)
    return factors


def refine(
    Y: np.ndarray, g: np.ndarray, W: np.ndarray, H: np.ndarray, *, passes: int, learned: slice
) -> None:
    """Update H ``(N, K, T)`` and, of the ``learned`` sources, W ``(N, F, K)`` and g, in place."""
    spectra, up, down = np.empty((3, len(W), len(Y), Y.shape[2]), np.float32)
    for number in range(passes):
        _gradients(Y, g, np.matmul(W, H, out=spectra), up, down)
        H *= ((W.mT @ up + _TINY) / (W.mT @ down + _TINY)) ** 0.8
        if number >= passes // 4:
            factors = _gradients(Y, g, np.matmul(W, H, out=spectra), up, down)[learned]
            g[learned] *= factors / factors.mean(axis=2, keepdims=True)
            weights = H[learned].mT
            W[learned] *= np.sqrt(
                (up[learned] @ weights + _TINY) / (down[learned] @ weights + _TINY)
            )


def factorize(
    Y: np.ndarray, g: np.ndarray, n_spectra: int, passes: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """W and H of powers ``(F, M, T)``, from a random start."""
    W = (rng.random((len(g), len(Y), n_spectra), np.float32) + 0.1) * Y.mean(axis=(1, 2))[:, None]
    H = (rng.random((len(g), n_spectra, Y.shape[2]), np.float32) + 0.1) * (3 / n_spectra / len(g))
    refine(Y, g, W, H, passes=passes, learned=slice(None))
    return W, H


def covariance(spectra: np.ndarray) -> np.ndarray:
    return (spectra @ adjoint(spectra)).astype(np.complex128) / spectra.shape[2]


def joint_axes(speech: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rising values ``(F, M)``, and Q that makes ``noise`` the identity and ``speech`` diagonal."""
    whitening = np.linalg.inv(np.linalg.cholesky(loaded(noise)))
    values, axes = np.linalg.eigh(whitening @ loaded(speech) @ adjoint(whitening))
    return values, adjoint(axes) @ whitening


def _still_there(learned: np.ndarray, heard: np.ndarray, noise: np.ndarray) -> bool:
    """False if a sound that stands clear of the noise comes from elsewhere than in training."""
    values, Q = joint_axes(heard, noise)
    clarity = np.log(np.maximum(values[:, -1], 1) / np.maximum(values[:, 0], 1)) + 1e-9
    expected = np.einsum("fij,fjk,fik->fi", Q, loaded(learned), Q.conj()).real
    agreement = np.average(expected[:, -1] / expected.sum(axis=1), weights=clarity)
    return bool(agreement > 0.7 + 0.24 * np.mean(clarity > 1))


def _mostly_lost(removed: np.ndarray, heard: np.ndarray, noise: np.ndarray) -> bool:
    """Whether what stood above the noise was filtered out with it, as when the talker has moved."""
    clear = heard > 2 * noise
    kept, excess = (heard - np.square(np.abs(removed)).mean(axis=1))[clear], (heard - noise)[clear]
    return bool(clear.any() and min(np.median(kept / excess), kept.sum() / excess.sum()) < 0.6)


def extract_speech(
    X: np.ndarray,
    noise_alone: np.ndarray,
    speech_spectra: np.ndarray,
    speech_covariance: np.ndarray | None,
    *,
    n_noises: int,
    passes: int,
) -> np.ndarray:
    """The speech at the first channel ``(F, T)``, from the mixture X ``(F, M, T)``.

    ``noise_alone`` ``(F, M, T')`` teaches the noise. Without a covariance, the speech is
    taken to be where X most exceeds the noise.
    """
    scale = f32(np.sqrt(np.square(np.abs(X)).mean()) + 1e-30)
    both = np.concatenate([X, noise_alone], axis=2) / scale
    n_frames, n_channels = X.shape[2], X.shape[1]
    noise, heard = covariance(both[..., n_frames:]), covariance(both[..., :n_frames])
    known = speech_covariance is not None and _still_there(speech_covariance, heard, noise)
    gains, Q = joint_axes(speech_covariance if known else heard, noise)  # type: ignore[arg-type]
    noise_power = trace(loaded(noise)) / n_channels
    Q *= np.sqrt(noise_power)[:, None, None]
    back = np.linalg.inv(Q)
    if known:
        gains *= noise_power[:, None]
    else:
        gains = np.where(np.arange(n_channels) == n_channels - 1, 1, 0.02) + 0 * gains
        gains /= (np.square(np.abs(back)) @ gains[..., None]).mean(axis=1)
    turned = Q.astype(np.complex64) @ both
    Y = np.square(np.abs(turned)) + _TINY

    # Each noise starts out leaning towards another axis.
    leaning = np.where(np.arange(n_noises)[:, None] % n_channels == np.arange(n_channels), 1, 0.7)
    g = np.array([gains, *(np.broadcast_to(own, gains.shape) for own in leaning)], np.float32)
    rng, n_spectra = np.random.default_rng(0), speech_spectra.shape[1]
    W, H = factorize(np.ascontiguousarray(Y[..., n_frames:]), g[1:], n_spectra, _NOISE_PASSES, rng)
    H = np.concatenate([np.repeat(H.mean(axis=2, keepdims=True), n_frames, axis=2), H], axis=2)
    activity = (np.arange(Y.shape[2]) < n_frames) * len(X) / n_spectra / 2
    W = np.concatenate([speech_spectra[None], W], dtype=np.float32)
    H = np.concatenate([np.tile(activity, (1, n_spectra, 1)), 0.8 * H], dtype=np.float32)
    refine(Y, g, W, H, passes=passes, learned=slice(1, None))

    spectra = (W @ H[..., :n_frames]).transpose(1, 0, 2)
    wiener = g[0, :, :, None] * spectra[:, :1] / (g.transpose(1, 2, 0) @ spectra + _TINY)
    speech = (back[:, :1].astype(np.complex64) @ (wiener * turned[..., :n_frames]))[:, 0]
    if known and _mostly_lost(
        both[:, 0, :n_frames] - speech, heard[:, 0, 0].real, noise[:, 0, 0].real
    ):
        return extract_speech(
            X, noise_alone, speech_spectra, None, n_noises=n_noises, passes=passes
        )
    return speech * scale
