"""Which of scikit-learn's objects a file may hold, and whether they still run once loaded."""

import inspect
import warnings
from contextlib import suppress

import numpy as np
import sklearn
from sklearn.base import BaseEstimator
from sklearn.exceptions import InconsistentVersionWarning

from sklspk.composition import input_kind_of
from sklspk.persistence._errors import RefusedError
from sklspk.typing import Estimator

# Beside these, skops trusts plain containers, NumPy's arrays and scikit-learn's estimators. These
# hold only such data, and no compiled code follows indices in it.
_HELPERS = {
    "calibration": "_CalibratedClassifier _SigmoidCalibration _TemperatureScaling",
    "feature_selection._mutual_info": "mutual_info_classif",
    "feature_selection._univariate_selection": "chi2 f_classif",
    "frozen._frozen": "FrozenEstimator",
    "gaussian_process._gpc": "_BinaryGaussianProcessClassifierLaplace",
    "gaussian_process.kernels": "ConstantKernel DotProduct ExpSineSquared Exponentiation Matern "
    "Product RBF RationalQuadratic Sum WhiteKernel",
    "model_selection._split": "GroupKFold GroupShuffleSplit KFold LeaveOneGroupOut LeaveOneOut "
    "RepeatedStratifiedKFold ShuffleSplit StratifiedGroupKFold StratifiedKFold "
    "StratifiedShuffleSplit",
    "multiclass": "_ConstantPredictor",
    "neural_network._stochastic_optimizers": "AdamOptimizer SGDOptimizer",
    "utils._bunch": "Bunch",
}
TRUSTED = [
    "numpy.dtype",
    *(f"sklearn.{module}.{name}" for module, names in _HELPERS.items() for name in names.split()),
]
_METHODS = ("transform", "predict", "predict_proba", "decision_function")
_MOST_PROBED_FEATURES = 10**7


def is_stock(value: object) -> bool:
    """Whether it is a plain Python object of scikit-learn's."""
    is_theirs = type(value).__module__.startswith("sklearn.")
    return is_theirs and type(value).__new__ is object.__new__ and hasattr(value, "__dict__")


def why_untrusted(name: str) -> str:
    """Why the class or function of this full name is not loaded, and what to do instead."""
    if name.startswith(("sklearn.neighbors", "sklearn.metrics._dist_metrics")):
        return f"it holds a search tree ({name}), which is unsafe to load. Set algorithm='brute'"
    if name.startswith("sklearn.") and "Tree" in name:
        return (
            "it holds decision trees, whose nodes scikit-learn follows without checking them, so a "
            "crafted file could read any memory. End the pipeline with another classifier, such as "
            "LogisticRegression or MLPClassifier, or use joblib.dump for files that you trust"
        )
    if name.partition(".")[0] in ("sklearn", "numpy", "scipy", "builtins", "pandas", "functools"):
        return (
            f"it holds {name}, which is not known to be safe to load. Use a step without it, or "
            "joblib.dump for files that you trust"
        )
    return (
        f"it holds {name}, and a model file holds no code. Make that a stage, and register its "
        "class with the hook sklspk_estimators"
    )


def _try_out(estimator: Estimator) -> None:
    for name, parameter in inspect.signature(type(estimator)).parameters.items():
        if name not in vars(estimator) and parameter.default is not parameter.empty:
            setattr(estimator, name, parameter.default)
    width = getattr(estimator, "n_features_in_", 0)
    if not 0 < width <= _MOST_PROBED_FEATURES or input_kind_of(estimator) != "vectors":
        return
    for method in _METHODS:
        if hasattr(estimator, method):
            with suppress(ValueError):  # which is a verdict on the made-up row
                getattr(estimator, method)(np.ones((1, width)))


def check_runnable(stock: list[Estimator], saved_with: str) -> None:
    """Try each estimator that another version of scikit-learn saved, on one made-up row."""
    estimators = [one for one in stock if isinstance(one, BaseEstimator)]
    for estimator in estimators:
        try:
            with warnings.catch_warnings(action="ignore"):
                _try_out(estimator)
        except (AttributeError, KeyError, IndexError, TypeError) as error:
            raise other_version(type(estimator).__name__, saved_with, error) from error
    for name in {type(one).__name__ for one in estimators} - {"Pipeline", "FrozenEstimator"}:
        warning = InconsistentVersionWarning(
            estimator_name=name,
            current_sklearn_version=sklearn.__version__,
            original_sklearn_version=saved_with,
        )
        warnings.warn(warning, stacklevel=4)


def other_version(part: str, saved_with: str, error: Exception) -> RefusedError:
    return RefusedError(
        f"its {part} was saved with scikit-learn {saved_with}, and cannot run under the installed "
        f"{sklearn.__version__} ({error!r}). Install scikit-learn=={saved_with}, or fit that step "
        "again"
    )
