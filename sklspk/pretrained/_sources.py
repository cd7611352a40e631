"""From a model's name to its file, downloaded if need be."""

import os
import re
from pathlib import Path

from sklspk.pretrained._extra import import_extra
from sklspk.typing import FilePath

DEFAULT_MODEL = (
    "hf://csukuangfj/speaker-embedding-models@0743f301363dec56491a490f6d6cbc9d67f9a3bf/"
    "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx"
)
"""3D-Speaker's CAM++, trained on Chinese and English: 28 MB, Apache-2.0."""

_HUB = "hf://"
_HUB_FORM = "hf://owner/repository/file.onnx"
_HUB_FILE = re.compile(r"hf://([\w.-]+/[\w.-]+)(?:@([\w.-]+))?/(.+)")
_downloaded: dict[str, Path] = {}


def _download(name: str) -> Path:
    if not (match := _HUB_FILE.fullmatch(name)) or {"", ".."} & set(re.split(r"[/\\]", match[3])):
        raise ValueError(
            f"{name!r} names no file on the hub. Write {_HUB_FORM}, with any @revision after the "
            "repository."
        )
    repository, revision, file = match.groups()
    hub = import_extra("huggingface_hub")
    if isinstance(cached := hub.try_to_load_from_cache(repository, file, revision=revision), str):
        return Path(cached)
    try:
        return Path(hub.hf_hub_download(repository, file, revision=revision))
    except Exception as error:  # the client's errors, and its HTTP library's, share no other base
        raise FileNotFoundError(
            f"{name} is not on this machine, and could not be downloaded. Check the name and the "
            f"connection, or fetch https://huggingface.co/{repository}/resolve/"
            f"{revision or 'main'}/{file} elsewhere and pass its path as model. The hub's client "
            f"said: {error.__cause__ or error}"
        ) from error


def model_file(model: FilePath | None) -> Path:
    """An absolute path. Only a name that starts with ``hf://`` is looked for on the hub."""
    name = DEFAULT_MODEL if model is None else os.fspath(model)
    if name.startswith(_HUB):
        if name not in _downloaded or not _downloaded[name].is_file():
            _downloaded[name] = _download(name)
        return _downloaded[name]
    if not (path := Path(name).expanduser().absolute()).is_file():
        raise FileNotFoundError(
            f"there is no model file {path}. Pass the path of an ONNX file as model, or {_HUB_FORM}"
            " for one on the Hugging Face hub."
        )
    return path


def lasting_name(model: FilePath | None) -> str | None:
    """A name that means the same model from any folder."""
    if model is None:
        return None
    name = os.fspath(model)
    return name if name.startswith((_HUB, "~")) else str(Path(name).absolute())
