"""What impostors score, as a function of a trial's quality.

A score is ``centre + spread * z``. The centre is linear in the trial's terms, and so is the
logarithm of the spread. The distribution of z is the same in all trials, and is kept as a table.
"""

from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.optimize import minimize
from scipy.special import expit

_LEVELS = np.array([0.5, 0.97])  # the quantiles at which z is 0 and 1
_SHARES = np.geomspace(0.99, 1e-12, 121)
_MOST_TRIALS = 150_000
_PRIOR_TRIALS = 3.0
_FEWEST_IN_TAIL = 30
_CHANCE_UP, _CHANCE_DOWN = 0.3, 1.0


class Impostors(NamedTuple):
    centre: np.ndarray  # (n_terms,)
    log_spread: np.ndarray  # (n_terms,)
    tail: np.ndarray  # the z that each of _SHARES exceeds

    def standardized(
        self, scores: np.ndarray, tests: np.ndarray, enrolled: np.ndarray
    ) -> np.ndarray:
        """z, from scores ``(n, n_speakers)`` and each side's factors."""
        centres, log_spreads = ((tests * part) @ enrolled.T for part in self[:2])
        return (scores - centres) * np.exp(-log_spreads)

    def threshold(self, rate: float, n_speakers: int) -> float:
        """The z that a stranger's best of ``n_speakers`` scores exceeds at this rate."""
        share = -np.expm1(np.log1p(-rate) / n_speakers)
        return float(np.interp(-np.log(share), -np.log(_SHARES), self.tail))

    def domain(self, z: np.ndarray, n_speakers: int) -> tuple[float, float]:
        """The offset and the spread of z in the members' domain, from their z against each other.

        A difference that a few members could show by chance, such as by being of one sex, is
        shrunk away.
        """
        if not len(z):
            return 0.0, 1.0
        usual = np.interp(-np.log(np.linspace(0.01, 0.99, 50)), -np.log(_SHARES), self.tail)
        offset = z.mean() - usual.mean()
        spread = z.std() / usual.std() * (1 + 1 / n_speakers)  # few pairs show too little of it
        if n_speakers < 4:  # these show none, and it tends to grow with the offset
            spread = max(spread, 1 + max(offset, 0) / 2)
        excess = offset + spread - 1
        by_chance = _CHANCE_UP / (n_speakers - 1)
        if excess < 0:  # it takes more evidence to lower a threshold than to raise it
            by_chance = _CHANCE_DOWN / (n_speakers - 1) + 0.05 if n_speakers >= 4 else np.inf
        belief = excess**2 / (excess**2 + by_chance)
        spread = 1 + belief * (spread - 1)
        return float(belief * offset - (spread - 1) * usual.mean()), float(spread)


def _quantile_regression(terms: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    middle, upper = np.quantile(scores, _LEVELS)
    unit, means = max(upper - middle, 1e-9), np.r_[0, terms[:, 1:].mean(axis=0)]
    y, design = (scores - middle) / unit, terms - means
    ridge = np.tile(np.arange(terms.shape[1]) > 0, 2) * _PRIOR_TRIALS / len(y)
    softness = 0.03

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        centre, log_spread = weights.reshape(2, -1) @ design.T
        spread = np.exp(log_spread.clip(-8, 8))
        errors = y - np.array([centre, centre + spread])
        costs = _LEVELS[:, None] * errors + softness * np.logaddexp(0, -errors / softness)
        low, high = expit(-errors / softness) - _LEVELS[:, None]
        # The upper quantile's errors are rarer, and would otherwise hardly count.
        gradient = np.array([low + 4 * high, 4 * high * spread]) @ design / len(y)
        return costs.mean(axis=1) @ [
            1,
            4,
        ] + ridge @ weights**2 / 2, gradient.ravel() + ridge * weights

    found = minimize(
        loss, np.zeros(len(ridge)), jac=True, method="L-BFGS-B", options={"ftol": 1e-7}
    )
    centre, log_spread = found.x.reshape(2, -1)
    centre[0] += middle / unit - centre @ means
    log_spread[0] += np.log(unit) - log_spread @ means
    return unit * centre, log_spread


def _tail(z: np.ndarray, n_speakers: int) -> np.ndarray:
    """Beyond what the trials can show, it goes on as an exponential."""
    n_pairs = n_speakers * (n_speakers - 1) / 2
    last = float(np.clip(max(_FEWEST_IN_TAIL / len(z), 3 / n_pairs), 1e-3, 0.03))
    anchor = np.quantile(z, 1 - last)
    beyond = anchor + np.mean(z[z >= anchor] - anchor) * np.log(last / _SHARES)
    tail = np.where(last <= _SHARES, np.quantile(z, 1 - _SHARES), beyond)
    # Few speakers show less of the spread than there is, as Student's t allows for.
    shares, degrees = np.minimum(_SHARES, 0.4), max(n_pairs / 2, 3)
    widening = stats.t.isf(np.maximum(shares, 1e-4), degrees) / stats.norm.isf(
        np.maximum(shares, 1e-4)
    )
    return tail * widening * np.sqrt(1 + 1 / degrees)


def fit_impostors(terms: np.ndarray, scores: np.ndarray, n_speakers: int) -> Impostors:
    """From the terms ``(n, n_terms)`` and scores of non-target trials among that many speakers."""
    step = -(-len(scores) // _MOST_TRIALS)
    some = np.random.default_rng(0).permutation(len(scores))[::step]
    centre, log_spread = _quantile_regression(terms[some], scores[some])
    z = (scores - terms @ centre) * np.exp(-terms @ log_spread)
    return Impostors(centre, log_spread, _tail(z, n_speakers))
