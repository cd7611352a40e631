"""``rejection_curve``."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array, check_consistent_length, column_or_1d


def rejection_curve(
    y_true: ArrayLike, y_pred: ArrayLike, confidence: ArrayLike
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Identification accuracy when the least confident answers are withheld.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n,)
    confidence : array-like of shape (n,)
        Such as ``sklspk.confidence(model, X)``.

    Returns
    -------
    rejection_rate : ndarray
        The fraction of rows below each threshold, rising from 0.
    accuracy : ndarray
        On the other rows.
    thresholds : ndarray
        The distinct confidences, so that tied rows go together.
    """
    truth, guess = column_or_1d(y_true), column_or_1d(y_pred)
    values = column_or_1d(check_array(confidence, ensure_2d=False, input_name="confidence"))
    check_consistent_length(truth, guess, values)
    if isinstance(truth[0], str) != isinstance(guess[0], str):
        raise ValueError("One of y_true and y_pred holds strings and the other numbers.")
    order = np.argsort(values)
    thresholds, rejected = np.unique(values[order], return_index=True)
    right_from = np.cumsum((truth == guess)[order][::-1])[::-1]
    return rejected / len(values), right_from[rejected] / (len(values) - rejected), thresholds
