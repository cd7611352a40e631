"""The plugin through which sklspk registers its own stages."""

from pathlib import Path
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


@hookimpl(trylast=True)
def sklspk_read_audio(path: Path) -> Any:
    from sklspk.audio._containers import decode_container

    return decode_container(path)
