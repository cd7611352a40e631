import os
from pathlib import Path

import matplotlib
import numpy as np
import onnx
import onnx.parser
import pytest
import soundfile

from sklspk import Audio, OnnxEmbedder, SubbandFeaturizer
from sklspk.datasets import make_speakers
from sklspk.plugins import plugin_manager

matplotlib.use("Agg")


@pytest.fixture(scope="session")
def root():
    return Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def real_data(root):
    folder = Path(os.environ.get("SKLSPK_DATA", root.parent / "shared/data"))
    if not folder.is_dir():
        pytest.skip("no real speech; set SKLSPK_DATA")
    return folder


@pytest.fixture(scope="session")
def campplus(real_data):
    """A file with the default model's weights."""
    if not (path := real_data / "models/campplus.onnx").is_file():
        pytest.skip("no CAM++; put it at models/campplus.onnx in SKLSPK_DATA")
    return path


@pytest.fixture(scope="session")
def make_onnx(tmp_path_factory):
    """Writes a tiny speaker network with random weights. A metadata value of None is left out."""

    def make(path=None, *, seed=0, nudge=0.0, bands=80, **metadata):
        graph = f"""
            <ir_version: 8, opset_import: ["": 13]>
            tiny (float[N, T, {bands}] x) => (float[N, 24] embedding) {{
                hidden = MatMul(x, first)
                active = Relu(hidden)
                pooled = ReduceMean<axes=[1], keepdims=0>(active)
                embedding = MatMul(pooled, second)
            }}"""
        model, rng = onnx.parser.parse_model(graph), np.random.default_rng(seed)
        first, second = rng.normal(size=(80, 64)) / 9, rng.normal(size=(64, 24))
        second += nudge * rng.normal(size=second.shape)
        for name, weights in [("first", first), ("second", second - second.mean(axis=0))]:
            model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32(weights), name))
        metadata = {"framework": "3d-speaker", "sample_rate": 16000} | metadata
        onnx.helper.set_model_props(
            model, {key: str(value) for key, value in metadata.items() if value is not None}
        )
        onnx.save(model, path := path or tmp_path_factory.mktemp("onnx") / "tiny.onnx")
        return path

    return make


@pytest.fixture(scope="session")
def tiny_onnx(make_onnx):
    return make_onnx()


@pytest.fixture
def tiny_default(tiny_onnx, tone, monkeypatch):
    """Makes the tiny network the default one, which then needs no download."""
    fingerprint = OnnxEmbedder(tiny_onnx).fit([tone(440)]).fingerprint_
    monkeypatch.setattr("sklspk.pretrained._sources.DEFAULT_MODEL", str(tiny_onnx))
    monkeypatch.setattr("sklspk.pretrained._embedder.default_fingerprint", lambda: fingerprint)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def speech():
    return make_speakers(6, 9, duration=1.5)


@pytest.fixture(scope="session")
def subbands(speech):
    return SubbandFeaturizer().fit_transform(speech.data)


@pytest.fixture(scope="session")
def speech_folder(speech, tmp_path_factory):
    folder = tmp_path_factory.mktemp("speech")
    for number, audio in enumerate(speech.data):
        (folder / audio.session).mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / audio.session / f"{number}.wav", audio.samples, audio.sample_rate)
    return folder


@pytest.fixture
def tone():
    def make(hz, seconds=1.0, rate=16000, amplitude=0.1):
        times = np.arange(round(seconds * rate)) / rate
        return Audio(amplitude * np.sin(2 * np.pi * hz * times), rate)

    return make


@pytest.fixture
def register():
    """Registers throwaway plugins."""
    names = []

    def add(name, plugin):
        names.append(plugin_manager().register(plugin, name))

    yield add
    for name in names:
        plugin_manager().unregister(name=name)


@pytest.fixture(scope="session")
def vectors():
    """Draws (X, y, sessions) from a PLDA model with a session effect: 3 sessions of 2 rows each."""

    def draw(n_speakers, seed=0, size=10):
        rng = np.random.default_rng(seed)
        rows = np.arange(6 * n_speakers)
        speakers = rng.normal(size=(n_speakers, size)) * np.linspace(2, 0.5, size)
        days = rng.normal(0, 0.8, (3 * n_speakers, size))
        X = 3 + speakers[rows // 6] + days[rows // 2] + rng.normal(0, 0.6, (len(rows), size))
        return X, 10_000 * seed + rows // 6, rows // 2 % 3

    return draw
