"""Linear logistic regression from scores to log-likelihood ratios."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit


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
    sizes = np.where(is_target, is_target.sum(), (~is_target).sum())
    weights = np.where(is_target, p_target, 1 - p_target) / sizes
    doubt = 1 / (sizes + 2)
    labels = np.where(is_target, 1 - doubt, doubt)

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        odds = design @ coefficients + logit(p_target)
        gradient = (weights * (expit(odds) - labels)) @ design
        return weights @ (np.logaddexp(0, odds) - labels * odds), gradient

    bounds = [(1e-6, None)] * scores.shape[1] + [(None, None)]
    start, options = np.ones(len(bounds)), {"ftol": 1e-13, "gtol": 1e-9}
    *slopes, offset = minimize(loss, start, jac=True, bounds=bounds, options=options).x
    return slopes / scale, float(offset - slopes / scale @ centre)
