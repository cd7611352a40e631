"""A GMM-UBM that needs no training, for galleries that are too small to train one.

``scripts/fit_household_model.py`` fits its numbers, and what impostors score on it.
"""

from functools import cache
from importlib.resources import files

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline

from sklspk.features import MFCCFeaturizer
from sklspk.frame_models import GMMUBMVerifier
from sklspk.mixtures import DiagonalGMM, Mixture
from sklspk.typing import Params
from sklspk.wrappers._impostors import Impostors


@cache
def _numbers() -> dict[str, np.ndarray]:
    with (files(__package__) / "household_model.npz").open("rb") as file, np.load(file) as model:
        return dict(model)


def household_verifier() -> Pipeline:
    """Fitted, with only a stand-in enrolled."""
    numbers, ubm, verifier = _numbers(), DiagonalGMM(), GMMUBMVerifier()
    ubm.weights_, ubm.means_, ubm.variances_ = (
        numbers[name].astype(float) for name in Mixture._fields
    )
    verifier.ubm_, verifier.nuisance_ = ubm, numbers["nuisance"].astype(np.float32)
    verifier.n_features_in_ = ubm.n_features_in_ = ubm.means_.shape[1]
    verifier.classes_ = np.array(["nobody"])
    verifier.speakers_ = {"offsets": np.zeros((1, *ubm.means_.shape), np.float32)}
    featurizer = MFCCFeaturizer(sample_rate=16000)
    featurizer.sample_rate_ = 16000
    return make_pipeline(featurizer, verifier)


def household_tuning() -> Params:
    impostors = [_numbers()[name] for name in Impostors._fields]
    return {"range": list(_numbers()["range"]), "heard": impostors, "unheard": impostors}
