"""The numbers that come with the package. Each file has its script in ``scripts/``."""

from functools import cache
from importlib.resources import files

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline

from sklspk.features import MFCCFeaturizer
from sklspk.frame_models import GMMUBMVerifier
from sklspk.mixtures import DiagonalGMM, Mixture
from sklspk.typing import Params
from sklspk.wrappers._impostors import Impostors

HOUSEHOLD = "household_model.npz"
# These were tuned on adults who read English. Strangers of other kinds score about this much more.
_CAUTION = 0.7


@cache
def _numbers(name: str) -> dict[str, np.ndarray]:
    with (files(__package__) / name).open("rb") as file, np.load(file) as model:
        return dict(model)


def household_verifier() -> Pipeline:
    """A GMM-UBM for galleries that are too small to train one, with only a stand-in enrolled."""
    numbers, ubm, verifier = _numbers(HOUSEHOLD), DiagonalGMM(), GMMUBMVerifier()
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


def shipped_tuning(name: str) -> Params:
    numbers = _numbers(name)
    impostors = [numbers[field] for field in Impostors._fields]
    ratios = {"ratios": numbers["ratios"]} if "ratios" in numbers else {}
    tuning = {"range": list(numbers["range"]), "heard": impostors, "unheard": impostors}
    return tuning | ratios | {"caution": _CAUTION}
