"""Imports the libraries of the extra ``pretrained``."""

import importlib
from types import ModuleType


def import_extra(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"OnnxEmbedder needs {name}. Install it with: pip install 'sklspk[pretrained]'",
            name=name,
        ) from error
