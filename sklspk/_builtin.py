"""The plugin through which sklspk registers its own stages."""

import sklspk
from sklspk.hookspecs import hookimpl


@hookimpl
def sklspk_estimators() -> list[type]:
    exported = (getattr(sklspk, name) for name in dir(sklspk) if name[0].isupper())
    return [thing for thing in exported if hasattr(thing, "get_params")]
