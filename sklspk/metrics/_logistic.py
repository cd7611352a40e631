"""Linear logistic regression from scores to log-likelihood ratios."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

_PRIOR_TARGETS = 1.0


def _weights_and_labels(is_target: np.ndarray, p_target: float) -> tuple[np.ndarray, np.ndarray]:
    sizes = np.where(is_target, is_target.sum(), (~is_target).sum())
    doubt = 1 / (sizes + 2)
    return np.where(is_target, p_target, 1 - p_target) / sizes, np.where(
        is_target, 1 - doubt, doubt
    )


def fit_log_ratios(
    scores: np.ndarray, is_target: np.ndarray, *, p_target: float = 0.5
) -> tuple[np.ndarray, float]:
    """Weights ``(n_systems,)`` and an offset, for scores ``(n_trials, n_systems)``.

    The weights are positive, so that a higher score never speaks against the speaker. Labels are
    softened by the rule of succession, which keeps the fit finite when the scores separate.
    """
    if not np.isfinite(scores).all():
        raise ValueError("Some scores are NaN or infinite. Score those trials again.")
    centre, scale = scores.mean(axis=0), np.maximum(scores.std(axis=0), 1e-12)
    design = np.column_stack([(scores - centre) / scale, np.ones(len(scores))])
    weights, labels = _weights_and_labels(is_target, p_target)

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        odds = design @ coefficients + logit(p_target)
        gradient = (weights * (expit(odds) - labels)) @ design
        return weights @ (np.logaddexp(0, odds) - labels * odds), gradient

    bounds = [(1e-6, None)] * scores.shape[1] + [(None, None)]
    start, options = np.ones(len(bounds)), {"ftol": 1e-13, "gtol": 1e-9}
    *slopes, offset = minimize(loss, start, jac=True, bounds=bounds, options=options).x
    return slopes / scale, float(offset - slopes / scale @ centre)


def fit_varying_log_ratios(
    plain: np.ndarray, is_target: np.ndarray, terms: np.ndarray, *, p_target: float = 0.5
) -> np.ndarray:
    """Let plain log ratios vary with ``terms`` ``(n_trials, F)``, of which the first is constant.

    The ratio becomes ``exp(terms @ gains) * plain + terms @ shifts``. Returns the gains and the
    shifts as ``(2, F)``. A prior draws all but the first of each towards 0.
    """
    weights, labels = _weights_and_labels(is_target, p_target)
    ridge = np.outer([1, 0.1], np.arange(terms.shape[1]) > 0) * _PRIOR_TARGETS / is_target.sum()

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        log_gains, shifts = flat.reshape(2, -1) @ terms.T
        scaled = np.exp(log_gains.clip(-10, 10)) * plain
        odds = scaled + shifts + logit(p_target)
        errors, pull = weights * (expit(odds) - labels), ridge.ravel() * flat
        gradient = np.array([errors * scaled, errors]) @ terms
        return weights @ (
            np.logaddexp(0, odds) - labels * odds
        ) + pull @ flat / 2, gradient.ravel() + pull

    return minimize(loss, np.zeros(ridge.size), jac=True, method="L-BFGS-B").x.reshape(2, -1)
