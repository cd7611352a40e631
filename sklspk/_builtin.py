"""The plugin through which sklspk registers its own stages."""

from typing import Any

import sklspk
from sklspk.hookspecs import hookimpl


@hookimpl
def sklspk_estimators() -> list[type]:
    exported = (getattr(sklspk, name) for name in dir(sklspk) if name[0].isupper())
    return [thing for thing in exported if hasattr(thing, "get_params")]


@hookimpl
def sklspk_codecs() -> dict[str, Any]:
    from sklspk.corruption._telephone import BUILT_IN_CODECS

    return BUILT_IN_CODECS
