"""The plugin through which sklspk registers its own stages."""

import sklspk
from sklspk.hookspecs import hookimpl


@hookimpl
def sklspk_estimators() -> list[type]:
    exported = (getattr(sklspk, name) for name in sklspk.__all__)
    return [thing for thing in exported if hasattr(thing, "get_params")]
