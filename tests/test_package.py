import ast
import os
import subprocess
import sys
import tomllib

import sklspk

LAYERS = [
    "_utils", "hookspecs", "plugins", "audio", "acoustics", "base", "corruption", "cleaning",
    "features", "mixtures", "embeddings", "metrics", "recognizers", "datasets",
    "model_selection", "plot", "forensics", "presets", "persistence", "testing",
    "_builtin", "__init__",
]  # fmt: skip


def python(code, **environment):
    command = [sys.executable, "-P", "-c", code]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def imports(root):
    for path in (root / "sklspk").rglob("*.py"):
        layer = path.relative_to(root / "sklspk").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                yield from ((layer, f"{node.module}.{alias.name}") for alias in node.names)


def test_imports_point_one_way_and_never_into_private_scikit_learn(root):
    for layer, name in imports(root):
        if name.startswith("sklspk.") and name != "sklspk.__version__":
            assert LAYERS.index(name.split(".")[1]) <= LAYERS.index(layer), (layer, name)
        assert not (name.startswith("sklearn") and "._" in name), name


def test_type_checkers_see_every_export(root):
    declared = {name.split(".")[-1] for layer, name in imports(root) if layer == "__init__"}
    assert declared >= set(sklspk.__all__)


def test_import_is_light():
    heavy = "{'numba', 'pandas', 'matplotlib', 'soundfile'}"
    assert python(f"import sys, sklspk; print({heavy} & set(sys.modules))").stdout == "set()\n"


def test_kernels_run_with_nowhere_to_cache():
    result = python(
        "import numpy, sklspk; x = sklspk.as_audio([numpy.sin(numpy.arange(800))], 8000);"
        "print(sklspk.MFCCFeaturizer(deltas=0).fit_transform(x)[0].shape)",
        NUMBA_CACHE_LOCATOR_CLASSES="ZipCacheLocator",
    )
    assert result.stdout == "(11, 20)\n", result.stderr


def test_the_lowest_versions_are_those_that_the_package_allows(root):
    project = tomllib.loads((root / "pyproject.toml").read_text())["project"]
    allowed = project["dependencies"] + project["optional-dependencies"]["plot"]
    assert (root / "tests/lowest-versions.txt").read_text().replace("==", ">=").split() == allowed
