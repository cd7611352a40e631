import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import sklspk
from sklspk.datasets import make_speakers
from sklspk.speech import prepare_speech
from sklspk.testing import check_stage
from sklspk_neural import PretrainedEmbedder

SPEECH = make_speakers(4, 4, n_sessions=1)


@pytest.fixture(scope="module")
def xvectors(tmp_path_factory):
    """A tiny WavLM with an x-vector head and random weights, and its folder."""
    config = transformers.WavLMConfig(
        hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=16,
        conv_dim=[8] * 7, num_conv_pos_embedding_groups=2, tdnn_dim=[8] * 5, xvector_output_dim=6,
        initializer_range=0.5,
    )  # fmt: skip
    torch.manual_seed(0)
    model, folder = transformers.WavLMForXVector(config).eval(), tmp_path_factory.mktemp("model")
    model.save_pretrained(folder)
    transformers.Wav2Vec2FeatureExtractor(do_normalize=False).save_pretrained(folder)
    return model, folder


def test_contract(xvectors):
    # A random network magnifies the few frames that are kept around speech, unless clips are long.
    speech = make_speakers(4, 4, duration=3.0)
    embedder = sklspk.all_estimators()["PretrainedEmbedder"](xvectors[1])
    check_stage(embedder, speech.data, speech.target)


def test_a_model_of_version_1_keeps_the_gain(xvectors, tmp_path, monkeypatch):
    embedder = PretrainedEmbedder(xvectors[1]).fit(SPEECH.data)
    embedder.level_ = None
    expected = embedder.transform(SPEECH.data[:2])
    del embedder.level_
    with monkeypatch.context() as patch:
        patch.setattr(PretrainedEmbedder, "state_version", 1)
        sklspk.save(embedder, tmp_path / "model")
    loaded = sklspk.load(tmp_path / "model")
    np.testing.assert_allclose(loaded.transform(SPEECH.data[:2]), expected, rtol=1e-4)


def test_the_xvector_head_is_used(xvectors):
    model, folder = xvectors
    samples = prepare_speech(SPEECH.data[0].samples.copy(), 16000)
    samples = samples * np.float32(0.1 / samples.std())
    expected = model(torch.tensor(samples[None])).embeddings.detach()
    np.testing.assert_allclose(
        PretrainedEmbedder(folder).fit_transform(SPEECH.data[:1]), expected, rtol=1e-3
    )


def test_search_save_and_load(xvectors, tmp_path):
    model = make_pipeline(PretrainedEmbedder(xvectors[1]), sklspk.PLDAScorer())
    search = GridSearchCV(
        model, {"pldascorer__shrinkage": [1, 2]}, cv=2, n_jobs=2, error_score="raise"
    )
    sklspk.save(search.fit(SPEECH.data, SPEECH.target), tmp_path / "model")
    scores = (
        sklspk.score_speakers(m, SPEECH.data) for m in (search, sklspk.load(tmp_path / "model"))
    )
    np.testing.assert_array_equal(*scores)


def test_a_real_model_without_a_head_tells_speakers_apart():
    vectors, y = PretrainedEmbedder("openai/whisper-tiny").fit_transform(SPEECH.data), SPEECH.target
    test = np.arange(16) % 4 == 0
    assert sklspk.PLDAScorer().fit(vectors[~test], y[~test]).score(vectors[test], y[test]) >= 0.75


def test_speech_past_the_checkpoints_own_limit_counts(tmp_path):
    config = transformers.ASTConfig(
        hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=16
    )
    torch.manual_seed(0)
    transformers.ASTModel(config).save_pretrained(tmp_path)
    transformers.ASTFeatureExtractor().save_pretrained(tmp_path)
    speech = np.resize(SPEECH.data[0].samples, 19 * 16000)
    other = np.r_[speech[: 11 * 16000], np.resize(SPEECH.data[-1].samples, 8 * 16000)]
    X = sklspk.as_audio([speech, other, *np.split(other, 2)], 16000)
    embedder = PretrainedEmbedder(tmp_path)
    embedder.drop_silence = embedder.fill_band = False
    embedder.fit(X).level_ = None  # or each half would get a gain of its own
    first, second, *halves = embedder.transform(X)
    assert np.abs(first - second).max() > 1e-3
    np.testing.assert_allclose(second, np.mean(halves, axis=0), atol=1e-4)


def test_listing_plugins_does_not_load_pytorch():
    code = "import sys, sklspk; sklspk.all_estimators(); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
