import io
import json
import os
import re
import tracemalloc
import zipfile
from types import SimpleNamespace
from typing import ClassVar

import numpy as np
import pytest
import sklearn
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.exceptions import InconsistentVersionWarning, NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklspk
from sklspk import CosineScorer, GMMClassifier, MFCCFeaturizer, PLDAScorer, load, save


def saved(model):
    save(model, file := io.BytesIO())
    return file


def schema_of(file):
    return zipfile.ZipFile(file).read("schema.json").decode()


def with_schema(file, text):
    with zipfile.ZipFile(file) as old, zipfile.ZipFile(other := io.BytesIO(), "w", 8) as new:
        for name in old.namelist():
            new.writestr(name, text if name == "schema.json" else old.read(name))
    return other


@pytest.fixture
def classes(register):
    offered = []
    register("mine", SimpleNamespace(sklspk_estimators=sklspk.hookimpl(lambda: offered)))
    return offered


def test_a_file_names_no_module_of_ours(speech):
    model = sklspk.OpenSetClassifier(sklspk.ScoreFusion(weights=[1, 1]))
    assert '"__module__": "sklspk' not in schema_of(saved(model.fit(speech.data, speech.target)))


def test_a_class_moves_gains_a_parameter_and_upgrades_its_state(classes, vectors):
    X, y, _ = vectors(4)
    classes.append(old := type("Mine", (CosineScorer,), {"__module__": "old.home"}))
    file = saved(model := old().fit(X, y))

    class Mine(CosineScorer):
        state_version = 2
        added_params: ClassVar = {"gain": 1}

        def __init__(
            self, lda=None, *, gain=5, center=1, whiten=1, length_norm=1, shrinkage=1, stretch=0
        ):
            super().__init__(
                lda, center=center, whiten=whiten, length_norm=length_norm, shrinkage=shrinkage
            )
            self.gain = gain

        @classmethod
        def upgrade_state(cls, params, state, version):
            state["came_from_"] = version

    classes[:] = [Mine]
    loaded = load(file)
    assert (type(loaded), loaded.gain, loaded.came_from_) == (Mine, 1, 1)
    np.testing.assert_allclose(loaded.score_speakers(X), model.score_speakers(X))
    file, classes[:] = saved(loaded), [old]
    with pytest.raises(ValueError, match="newer release of old"):
        load(file)


def test_xvectors_keep_their_own_architecture(subbands, speech, monkeypatch):
    model = sklspk.XVectorExtractor(16, max_iter=2).fit(subbands, speech.target)
    file, expected = saved(model), model.transform(subbands[:2])
    monkeypatch.setattr("sklspk.embeddings._xvector.network._LOCAL_LAYERS", [])
    np.testing.assert_allclose(load(file).transform(subbands[:2]), expected, atol=1e-5)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "end",
    [
        CalibratedClassifierCV(PLDAScorer(), cv=StratifiedKFold(2)),
        CalibratedClassifierCV(method="isotonic", cv=2),
        MLPClassifier(4, max_iter=5),
        KNeighborsClassifier(algorithm="brute"),
        VotingClassifier([("ours", PLDAScorer()), ("stock", LogisticRegression())], voting="soft"),
    ],
    ids=lambda end: type(end).__name__,
)
def test_stock_classifiers_are_saved(end, vectors):
    X, y, _ = vectors(4)
    model = make_pipeline(StandardScaler(), end).fit(X, y)
    file = saved(model)
    assert '"__module__": "sklspk' not in schema_of(file)
    np.testing.assert_allclose(load(file).predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize(
    ("end", "reason"), [(RandomForestClassifier(2), "trees"), (KNeighborsClassifier(), "brute")]
)
def test_unsafe_ones_are_refused_with_the_reason(end, reason, vectors):
    with pytest.raises(ValueError, match=reason) as refusal:
        saved(end.fit(*vectors(4)[:2]))
    assert "plugin" not in str(refusal.value)


def test_another_scikit_learn_is_named_if_its_state_does_not_run(vectors):
    X, y, _ = vectors(4)
    file = saved(make_pipeline(StandardScaler(), PLDAScorer()).fit(X, y))
    older = schema_of(file).replace(sklearn.__version__, "0.9.1")
    with pytest.warns(InconsistentVersionWarning, match="StandardScaler"):
        assert load(with_schema(file, older)).score(X, y) > 0.8
    with pytest.raises(ValueError, match=r"StandardScaler.*scikit-learn==0\.9\.1"):
        load(with_schema(file, older.replace('"scale_"', '"std_"')))


def test_an_array_cannot_be_multiplied():
    model = sklspk.DiagonalGMM(1).fit(np.eye(2))
    model.extra_ = [np.zeros(2**17)]
    schema = json.loads(schema_of(file := saved(model)))
    arrays = schema["content"]["state"]["content"]["extra_"]["content"]
    arrays += [arrays[0] | {"__id__": number} for number in range(1, 400)]
    crafted = with_schema(file, json.dumps(schema))
    tracemalloc.start()
    with pytest.raises(ValueError, match="several different arrays"):
        load(crafted)
    assert tracemalloc.get_traced_memory()[1] < 20e6
    tracemalloc.stop()


def test_a_stream_that_cannot_seek(vectors):
    stream = saved(CosineScorer().fit(*vectors(4)[:2]))
    stream.seek(0)
    assert len(load(SimpleNamespace(read=stream.read, seekable=bool)).classes_) == 4


def test_no_folder_that_a_file_names_is_written(speech, tmp_path):
    model = make_pipeline(MFCCFeaturizer(), GMMClassifier(2)).fit(speech.data, speech.target)
    file, folder = saved(model), json.dumps(json.dumps(str(tmp_path / "planted")))
    pattern = r'("(?:cache_dir|memory)": \{[^}]*?"content": )"null"([^}]*"__id__": )\d+'
    text, count = re.subn(pattern, lambda found: f"{found[1]}{folder}{found[2]}7", schema_of(file))
    load(with_schema(file, text)).fit(speech.data, speech.target).predict(speech.data)
    assert count == 2
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
def test_a_private_file_stays_private(vectors, tmp_path):
    (path := tmp_path / "model").touch()
    path.chmod(0o640)
    save(CosineScorer().fit(*vectors(4)[:2]), path)
    assert path.stat().st_mode & 0o777 == 0o640


def test_relative_noise_is_found_from_elsewhere(speech, speech_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(speech_folder)
    noise = sklspk.NoiseAugmenter(["speaker000/", "white"])
    model = sklspk.MulticonditionClassifier(None, noise, 1).fit(speech.data, speech.target)
    file = saved(model)
    monkeypatch.chdir(tmp_path)
    assert load(file).enroll(speech.data[:4], ["new"] * 4).classes_.tolist() == ["new"]


def test_a_pipeline_whose_refit_failed_is_not_saved(speech):
    model = make_pipeline(MFCCFeaturizer(), GMMClassifier(2)).fit(speech.data, speech.target)
    with pytest.raises(FileNotFoundError):
        model.fit(["absent.wav"], ["somebody"])
    with pytest.raises(NotFittedError):
        saved(model)
