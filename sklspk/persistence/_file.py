"""The model file: a skops archive, with ``sklspk.json`` added to give the format's version."""

import io
import json
import os
import shutil
import warnings
import zipfile
from typing import IO

import sklearn
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from sklspk import __version__
from sklspk.base import BaseStage
from sklspk.persistence import _format1
from sklspk.persistence._errors import RefusedError
from sklspk.persistence._records import Decoder, Encoder
from sklspk.persistence._schema import Node, check_size, children, read_schema
from sklspk.persistence._stock import TRUSTED, check_runnable, other_version, why_untrusted
from sklspk.typing import Estimator, FilePath
from sklspk.utils import replacing

FORMAT = 2
_MANIFEST = "sklspk.json"


def _stock_versions(node: Node) -> set[str]:
    """The releases of scikit-learn that the estimators below a node were saved with."""
    found = set().union(*map(_stock_versions, children(node)))
    if node["__loader__"] == "DictNode" and "_sklearn_version" in node["content"]:
        found.add(str(json.loads(node["content"]["_sklearn_version"]["content"])))
    return found


def _read(file: IO[bytes]) -> Estimator:
    import skops.io
    from skops.io.exceptions import UntrustedTypesFoundException

    with zipfile.ZipFile(file) as archive:
        check_size(1000 * archive.getinfo(_MANIFEST).file_size)
        manifest = json.loads(archive.read(_MANIFEST))
        if manifest["format"] > FORMAT:
            raise RefusedError(
                f"it has the newer format {manifest['format']}, from sklspk "
                f"{manifest.get('sklspk')}, and this version reads up to {FORMAT}. Upgrade sklspk"
            )
        schema = read_schema(archive)
        saved_with = min(_stock_versions(schema) - {sklearn.__version__}, default=None)
        if manifest["format"] == 1:
            file = _format1.without_module_paths(archive, schema)
    try:
        with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
            plain = skops.io.load(file, trusted=TRUSTED)
    except UntrustedTypesFoundException as error:
        raise RefusedError(why_untrusted(str(error).split("'")[1])) from error
    except (ImportError, AttributeError) as error:
        if saved_with:
            raise other_version("stock estimator", saved_with, error) from error
        raise
    decoder = Decoder()
    model = decoder(plain)
    if saved_with:
        check_runnable(decoder.stock, saved_with)
    return model


def _seekable(file: IO[bytes]) -> IO[bytes]:
    if file.seekable():
        return file
    buffer = io.BytesIO()
    while chunk := file.read(2**20):
        buffer.write(chunk)
        check_size(buffer.tell())
    return buffer


def load(path: FilePath | IO[bytes]) -> Estimator:
    """Load a model that ``save`` wrote, from a path or a binary file. Nothing in it is run.

    It may hold plain data, scikit-learn's estimators and those in ``all_estimators()``. Any
    ``cache_dir``, and a Pipeline's ``memory``, comes back as None.
    """
    if isinstance(path, str | os.PathLike):
        with open(os.path.expanduser(path), "rb") as file:
            return load(file)
    if isinstance(path, io.TextIOBase | bytes):
        raise TypeError("load takes a path or a binary file: open it with 'rb', or use io.BytesIO.")
    name = getattr(path, "name", "the model")
    try:
        return _read(_seekable(path))
    except RefusedError as error:
        raise ValueError(f"Cannot load {name}: {error}.") from error
    except Warning:
        raise
    except Exception as error:
        raise ValueError(
            f"Cannot load {name}: it is damaged, or not a file from sklspk.save ({error!r}). Copy "
            "or save it again."
        ) from error


def _check_fitted(estimator: Estimator) -> None:
    """A Pipeline counts as fitted by its last step, even if a refit failed in an earlier one."""
    for _, step in estimator.steps if isinstance(estimator, Pipeline) else ():
        if isinstance(step, BaseStage | Pipeline):
            _check_fitted(step)
    check_is_fitted(estimator)


def _write(estimator: Estimator, file: IO[bytes]) -> None:
    import skops.io

    try:
        skops.io.dump(Encoder()(estimator), file)
        with zipfile.ZipFile(file, "a") as archive:
            archive.writestr(_MANIFEST, json.dumps({"format": FORMAT, "sklspk": __version__}))
        _read(file)
    except OSError:
        raise
    except Exception as error:
        raise ValueError(f"Not saved, as the model could not be loaded again: {error}.") from error


def save(estimator: Estimator, path: FilePath | IO[bytes]) -> None:
    """Save a fitted estimator, pipeline or gallery to a path or a binary file.

    Of a search, its best estimator is saved. The model is loaded again as a check before anything
    is written, and an old file's permissions are kept. It holds no recordings: noise in files is
    kept as absolute paths, and noise in memory is left out.
    """
    _check_fitted(estimator)
    if not isinstance(path, str | os.PathLike):
        _write(estimator, buffer := io.BytesIO())
        buffer.seek(0)
        shutil.copyfileobj(buffer, path)
        return
    with replacing(path) as draft, open(draft, "w+b") as file:
        _write(estimator, file)
        file.flush()
        os.fsync(file.fileno())
