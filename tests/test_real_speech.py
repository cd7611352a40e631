import importlib

import pytest
from sklearn.pipeline import make_pipeline

from sklspk import SubbandFeaturizer, UnionGMMClassifier


@pytest.fixture
def benchmark_module(real_data, root, monkeypatch):
    monkeypatch.syspath_prepend(root / "benchmarks")
    return importlib.import_module


def test_union_identifies_in_unheard_noise(benchmark_module):
    model = make_pipeline(SubbandFeaturizer(), UnionGMMClassifier())
    table = benchmark_module("accuracy_identification").accuracy_table({"union": model})
    assert (table.loc["union"].iloc[:6] >= [96, 93, 87, 80, 77, 45]).all()
