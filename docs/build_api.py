"""Builds the API reference from the docstrings, into build/api."""

from pathlib import Path

import pdoc

import sklspk

MODULES = [
    *(
        "acoustics",
        "base",
        "comparison",
        "composition",
        "speech",
        "corruption",
        "trials",
        "typing",
        "utils",
        "wrappers",
        "datasets",
        "features",
        "forensics",
        "hookspecs",
        "metrics",
    ),
    *("model_selection", "plot", "presets", "testing"),
]

if __name__ == "__main__":
    vars(sklspk).update({name: getattr(sklspk, name) for name in sklspk.__all__})
    pdoc.render.configure(docformat="numpy", show_source=False)
    names = [f"sklspk.{module}" for module in MODULES]
    pdoc.pdoc("sklspk", *names, output_directory=Path("build/api"))
