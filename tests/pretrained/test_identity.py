import io
import os
from pathlib import Path

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline

import sklspk
from sklspk import CosineScorer, OnnxEmbedder


def saved(model):
    sklspk.save(model, file := io.BytesIO())
    return file


def test_a_saved_relative_path_works_from_another_folder(make_onnx, speech, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    embedder = OnnxEmbedder(make_onnx(Path("here.onnx")), providers=["CPUExecutionProvider"])
    model = make_pipeline(embedder, CosineScorer()).fit(speech.data, speech.target)
    file, scores = saved(model), sklspk.score_speakers(model, speech.data)
    monkeypatch.chdir(tmp_path.parent)
    loaded = sklspk.load(file)
    np.testing.assert_allclose(sklspk.score_speakers(loaded, speech.data), scores, atol=1e-5)
    assert loaded[0].providers is None


def test_equal_weights_in_other_bytes_are_accepted(tiny_onnx, make_onnx, speech):
    embedder = OnnxEmbedder(tiny_onnx).fit(speech.data)
    loaded = sklspk.load(saved(embedder)).set_params(model=make_onnx(nudge=1e-5, comment="again"))
    X = speech.data[:2]
    np.testing.assert_allclose(loaded.transform(X), embedder.transform(X), atol=1e-2)


@pytest.mark.parametrize("cached", [False, True])
@pytest.mark.parametrize(
    "change",
    [{"nudge": 0.03}, {"framework": "wespeaker", "normalize_samples": 1}, {"normalize_samples": 0}],
)
def test_other_weights_or_front_ends_are_refused(make_onnx, speech, tmp_path, change, cached):
    path, X = make_onnx(), speech.data[:2]
    embedder = OnnxEmbedder(path, cache_dir=tmp_path if cached else None)
    embedder.fit_transform(X)
    os.replace(make_onnx(**change), path)
    with pytest.raises(ValueError, match=r"other weights.*fit again"):
        embedder.transform(X)


def test_the_default_model_is_known_in_any_file(campplus, speech):
    assert OnnxEmbedder(campplus).fit(speech.data).is_default_model()


def test_another_model_is_not_the_default(tiny_onnx, speech):
    assert not OnnxEmbedder(tiny_onnx).fit(speech.data).is_default_model()


def test_the_probe_never_changes(tiny_onnx, speech):
    fingerprint = OnnxEmbedder(tiny_onnx).fit(speech.data).fingerprint_
    np.testing.assert_allclose(fingerprint[:4], [5.004, 5.0948, -0.6992, -4.1191], atol=2e-3)


@pytest.mark.parametrize("option", ["trt_extra_plugin_lib_paths", "trt_engine_cache_path"])
def test_a_model_file_cannot_bring_provider_options_that_name_files(
    tiny_onnx, speech, tmp_path, monkeypatch, option
):
    embedder = OnnxEmbedder(tiny_onnx).fit(speech.data)
    embedder.providers = [("CPUExecutionProvider", {option: str(tmp_path / "x")})]
    monkeypatch.delattr(OnnxEmbedder, "params_to_save")
    with pytest.raises(ValueError, match=f"{option}' is not passed on"):
        sklspk.load(saved(embedder)).transform(speech.data[:1])
