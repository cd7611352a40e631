"""The model file: a skops archive, with ``sklspk.json`` added to give the format's version."""

import json
import os
import zipfile
from pathlib import Path
from typing import Any

from sklearn.utils.validation import check_is_fitted

from sklspk import __version__
from sklspk._utils.files import replacing
from sklspk.persistence._portable import portable
from sklspk.plugins import all_estimators

FORMAT = 1
_MANIFEST = "sklspk.json"
_MOST_BYTES = 8e9
# Beside these, skops trusts plain containers, NumPy's arrays and scikit-learn's estimators.
_TRUSTED = [
    "sklspk.recognizers._speech_gate.SpeechGate",
    "sklspk.model_selection._degradation.DegradationRegressor",
    "sklearn.frozen._frozen.FrozenEstimator",
    "numpy.dtype",
    *(
        f"sklearn.gaussian_process.kernels.{name}"
        for name in ("ConstantKernel", "DotProduct", "Matern", "Product", "Sum", "WhiteKernel")
    ),
]


def _check_archive(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > _MOST_BYTES:
            raise OverflowError(f"it unpacks to more than the limit of {_MOST_BYTES / 1e9:g} GB")
        manifest = json.loads(archive.read(_MANIFEST))
    if manifest["format"] > FORMAT:
        raise NotImplementedError(
            f"it has the newer format {manifest['format']}, from sklspk {manifest.get('sklspk')}, "
            f"and this version reads up to {FORMAT}. Upgrade sklspk"
        )


def _read(path: Path) -> Any:
    import skops.io

    trusted = [*_TRUSTED, *(f"{c.__module__}.{c.__name__}" for c in all_estimators().values())]
    _check_archive(path)
    if unknown := sorted(set(skops.io.get_untrusted_types(file=path)) - set(trusted)):
        raise NotImplementedError(
            f"it needs {', '.join(unknown)}, which no installed plugin registers. Only registered "
            "estimators and plain data are loaded: install the plugin, or register the class"
        )
    return skops.io.load(path, trusted=trusted)


def load(path: str | os.PathLike[str]) -> Any:
    """Load a model that ``save`` wrote. Nothing in the file is run.

    It may hold plain data, scikit-learn's estimators and those in ``all_estimators()``.
    """
    try:
        return _read(Path(path).expanduser())
    except (FileNotFoundError, IsADirectoryError, PermissionError):
        raise
    except (NotImplementedError, OverflowError) as error:
        raise ValueError(f"Cannot load {path}: {error}.") from error
    except Exception as error:
        raise ValueError(
            f"Cannot load {path}: it is damaged, or not a file from sklspk.save ({error!r}). Copy "
            "or save it again."
        ) from error


def save(estimator: Any, path: str | os.PathLike[str]) -> None:
    """Save a fitted estimator, pipeline or gallery in one file; of a search, its best estimator.

    The file is loaded again as a check before it takes the place of any old one. It holds no
    recordings: noise in files is kept as its paths, and noise in memory is left out.
    """
    import skops.io

    check_is_fitted(estimator)
    model = portable(estimator)
    with replacing(path) as draft:
        try:
            skops.io.dump(model, draft)
            with zipfile.ZipFile(draft, "a") as archive:
                archive.writestr(_MANIFEST, json.dumps({"format": FORMAT, "sklspk": __version__}))
            _read(draft)
        except OSError:
            raise
        except Exception as error:
            raise ValueError(
                f"Not saved, as the model could not be loaded again: {error}."
            ) from error
        with open(draft, "r+b") as file:
            os.fsync(file.fileno())
