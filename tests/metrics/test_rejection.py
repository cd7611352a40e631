import numpy as np
import pytest

from sklspk.metrics import rejection_curve


def test_matches_counting_under_ties(rng):
    truth, guess, sure = rng.integers(3, size=(3, 200))
    for rate, accuracy, threshold in zip(*rejection_curve(truth, guess, sure), strict=True):
        assert rate == np.mean(sure < threshold)
        assert accuracy == np.mean((truth == guess)[sure >= threshold])


def test_nan_is_refused():
    with pytest.raises(ValueError, match="NaN"):
        rejection_curve([0], [0], [np.nan])
