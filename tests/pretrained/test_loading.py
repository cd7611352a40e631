import shutil
import subprocess
import sys

import huggingface_hub
import huggingface_hub.constants
import huggingface_hub.utils
import onnx
import onnx.parser
import onnxruntime
import pytest

from sklspk import OnnxEmbedder
from sklspk.pretrained import _sources


@pytest.fixture
def hub_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(_sources, "_downloaded", {})
    yield tmp_path
    # Clients before 1.0 keep a session that was made offline.
    getattr(huggingface_hub.utils, "reset_sessions", lambda: None)()


@pytest.mark.parametrize(
    ("metadata", "params", "message"),
    [
        ({"framework": None}, {}, "does not state its family.*Pass family"),
        ({"sample_rate": None}, {}, "does not state its sample_rate"),
        ({"bands": "F"}, {}, "does not state its n_mels"),
        ({"bands": "F"}, {"n_mels": 40}, "failed on 200 frames of 40 bands"),
        ({"framework": "nemo"}, {}, "'nemo', whose front end is not built in"),
        ({"feature_normalize_type": "per_feature"}, {}, "feature_normalize_type is 'per_feature'"),
        ({"sample_rate": "fast"}, {}, "sample_rate is 'fast'"),
        ({"nudge": float("nan")}, {}, "weights are damaged"),
        ({}, {"family": "wespeaker"}, "the model file states 3d-speaker"),
        ({}, {"sample_rate": 8000}, "the model file states 16000"),
        ({}, {"family": "kaldi"}, "family must be one of"),
        ({}, {"providers": "CPUExecutionProvider"}, "providers must be a list"),
        ({}, {"providers": ["AbacusExecutionProvider"]}, "has no AbacusExecutionProvider"),
    ],
)
def test_nothing_is_guessed(make_onnx, speech, metadata, params, message):
    with pytest.raises(ValueError, match=f"OnnxEmbedder: .*{message}"):
        OnnxEmbedder(make_onnx(**metadata), **params).fit(speech.data)


def test_providers_and_their_options_reach_onnxruntime(make_onnx, speech, monkeypatch):
    seen, session = [], onnxruntime.InferenceSession
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(
        onnxruntime,
        "InferenceSession",
        lambda *args, providers: seen.append(providers) or session(*args),
    )
    providers = [("CUDAExecutionProvider", {"device_id": 1})]
    OnnxEmbedder(make_onnx(), providers=providers).fit(speech.data)
    assert seen == [[("CUDAExecutionProvider", {"device_id": "1"})]]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content[: len(content) // 2], "is damaged"),
        (lambda content: b"", "is damaged"),
        (lambda content: bytes(len(content)), "is damaged"),
        (lambda content: b"<html>Not found</html>", "is not an ONNX model"),
        (lambda content: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
)
def test_a_damaged_file_is_named(tiny_onnx, speech, tmp_path, damage, message):
    (path := tmp_path / "bad.onnx").write_bytes(damage(tiny_onnx.read_bytes()))
    with pytest.raises(ValueError, match=rf"bad\.onnx .*{message}"):
        OnnxEmbedder(path).fit(speech.data)


def test_weights_in_a_second_file_are_refused(tiny_onnx, speech, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(onnx.load(tiny_onnx), "split.onnx", save_as_external_data=True, location="weights")
    with pytest.raises(ValueError, match="keeps its weights in another file"):
        OnnxEmbedder("split.onnx").fit(speech.data)


@pytest.mark.parametrize("shape", ["N, T, 80", "N, T", "N, 3, 224, 224"])
def test_a_model_of_another_task_is_refused(speech, tmp_path, shape):
    graph = f"other (float[{shape}] x) => (float[{shape}] y) {{ y = Relu(x) }}"
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 13]> {graph}')
    onnx.save(model, tmp_path / "other.onnx")
    with pytest.raises(ValueError, match="a model of another task"):
        OnnxEmbedder(tmp_path / "other.onnx").fit(speech.data)


def test_missing_models_are_named(speech, hub_cache, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(FileNotFoundError, match=r"no model file .*typo\.onnx"):
        OnnxEmbedder("owner/repository/typo.onnx").fit(speech.data)
    with pytest.raises(FileNotFoundError, match=r"could not be downloaded.*resolve/0743f30"):
        OnnxEmbedder().fit(speech.data)
    with pytest.raises(ValueError, match="names no file on the hub"):
        OnnxEmbedder("hf://owner/repository").fit(speech.data)


def test_the_default_is_read_offline_from_the_hubs_cache(tiny_onnx, speech, hub_cache, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    repository = hub_cache / "models--csukuangfj--speaker-embedding-models"
    (folder := repository / "snapshots/0743f301363dec56491a490f6d6cbc9d67f9a3bf").mkdir(
        parents=True
    )
    shutil.copy(tiny_onnx, folder / "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx")
    assert OnnxEmbedder().fit_transform(speech.data[:1]).shape == (1, 24)


def test_a_download_is_made_once(speech, hub_cache, monkeypatch):
    repository, file = "Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"
    try:
        huggingface_hub.get_hf_file_metadata(huggingface_hub.hf_hub_url(repository, file))
    except Exception as error:
        pytest.skip(f"the hub cannot be reached: {error}")
    embedder = OnnxEmbedder(f"hf://{repository}@main/{file}")
    with pytest.raises(ValueError, match="another task: it takes input_ids"):
        embedder.fit(speech.data)
    _sources._downloaded.clear()
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", None)
    with pytest.raises(ValueError, match="another task: it takes input_ids"):
        embedder.fit(speech.data)


def test_without_the_extra_only_fitting_fails(tiny_onnx):
    code = f"""
import sys
sys.modules.update(onnxruntime=None, huggingface_hub=None, onnx=None)
import sklspk
X = sklspk.as_audio([[0.0, 1.0] * 8000], 16000)
for model in (None, {str(tiny_onnx)!r}):
    try:
        sklspk.all_estimators()["OnnxEmbedder"](model).fit(X)
    except ImportError as error:
        print(error)
"""
    result = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True)
    assert result.stdout.count("pip install 'sklspk[pretrained]'") == 2, result.stderr
