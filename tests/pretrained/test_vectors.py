import kaldi_native_fbank
import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pytest
from sklearn.metrics.pairwise import cosine_similarity

from sklspk import Audio, OnnxEmbedder, as_audio
from sklspk.datasets import load_manifest
from sklspk.pretrained._pooling import with_exact_pooling


def kaldi(samples, rate=16000, taper="povey"):
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type = 0, taper
    options.frame_opts.samp_freq, options.mel_opts.num_bins = rate, 80
    bank = kaldi_native_fbank.OnlineFbank(options)
    bank.accept_waveform(rate, samples)
    bank.input_finished()
    frames = np.array([bank.get_frame(t) for t in range(bank.num_frames_ready)])
    return frames - frames.mean(axis=0)


@pytest.mark.parametrize(
    ("metadata", "params", "rate", "taper", "scale"),
    [
        ({}, {}, 16000, "povey", 1),
        ({"sample_rate": 8000}, {}, 8000, "povey", 1),
        ({"normalize_samples": 0}, {}, 16000, "povey", 32768),
        ({"framework": "wespeaker"}, {}, 16000, "hamming", 32768),
        (
            {"framework": None, "sample_rate": None, "bands": "F"},
            {"family": "wespeaker", "sample_rate": 16000, "n_mels": 80},
            16000,
            "hamming",
            32768,
        ),
    ],
)
def test_the_network_gets_kaldis_features(
    make_onnx, runs, rng, metadata, params, rate, taper, scale
):
    samples = rng.normal(size=rate + 77) * np.geomspace(1, 1e-5, rate + 77)  # down to the floor
    samples *= 0.1 / np.sqrt(np.mean(samples**2))
    samples[: rate // 2] -= samples[: rate // 2].mean()
    embedder = OnnxEmbedder(make_onnx(**metadata), drop_silence=False, **params)
    embedder.fit_transform([Audio(samples, rate)])
    expected = kaldi(scale * samples, rate, taper)
    assert np.quantile(np.abs(runs[-1][1] - expected), 0.999) < 1e-3
    np.testing.assert_allclose(runs[-1][1], expected, atol=1e-2)


def test_campplus_gives_its_own_vector_whatever_the_gain_or_offset(campplus, real_data):
    samples = load_manifest(real_data / "identify-short.csv").data[0].samples
    features = kaldi(0.1 * samples / np.sqrt(np.mean(samples**2)))[:200]
    features -= features.mean(axis=0)
    clip = samples[: 199 * 160 + 400]
    raw = onnxruntime.InferenceSession(campplus).run(None, {"x": np.float32([features])})[0][0]
    X = as_audio([clip, 1e-3 * clip, clip + 0.2], 16000)
    vectors = OnnxEmbedder(campplus, drop_silence=False).fit_transform(X)
    assert cosine_similarity(vectors, [raw]).min() > 0.999
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), np.linalg.norm(raw), rtol=0.01)


def test_padding_hardly_moves_campplus(campplus, real_data):
    X = load_manifest(real_data / "identify-short.csv").data[::100]
    embedder = OnnxEmbedder(campplus).fit(X)
    padded = embedder.transform(as_audio([np.pad(row.samples, 32000) for row in X], 16000))
    assert np.diag(cosine_similarity(padded, embedder.transform(X))).mean() > 0.98


def test_gain_changes_nothing(tiny_onnx, speech):
    X = as_audio(
        [gain * speech.data[0].samples for gain in (1, 1e-4, 4)], speech.data[0].sample_rate
    )
    vectors = OnnxEmbedder(tiny_onnx).fit_transform(X)
    np.testing.assert_allclose(vectors[1:], vectors[[0, 0]], atol=1e-3)


def test_a_long_clip_is_the_mean_of_its_sounding_pieces(tiny_onnx, runs, rng):
    pieces = rng.normal(size=(2, 18 * 16000))
    pieces[1] *= np.sin(np.arange(18 * 16000) / 3000)
    X = as_audio([np.r_[pieces[0], np.zeros(18 * 16000), pieces[1]], *pieces], 16000)
    whole, *parts = OnnxEmbedder(tiny_onnx, drop_silence=False).fit_transform(X)
    assert max(len(features) for _, features in runs) < 2000
    np.testing.assert_allclose(whole, np.mean(parts, axis=0), atol=1e-3)


@pytest.mark.parametrize("model", ["tiny_onnx", "campplus"])
def test_the_shortest_clip_works_and_a_shorter_one_is_refused(model, request, rng):
    X = as_audio([rng.normal(size=1600), rng.normal(size=1599)], 16000)
    embedder = OnnxEmbedder(request.getfixturevalue(model)).fit(X)
    assert np.isfinite(embedder.transform(X[:1])).all()
    with pytest.raises(ValueError, match=r"row 1.*too short.*needs 0\.1 s"):
        embedder.transform(X)


@pytest.mark.parametrize(
    ("padding", "flag"), [("pads=[0, 0]", 0), ("pads=[0, 1]", 1), ('auto_pad="SAME_UPPER"', 1)]
)
def test_only_pooling_without_padding_is_rewritten(padding, flag):
    text = """
        <ir_version: 8, opset_import: ["": 13]>
        pool (float[1, 1, T] x) => (float[1, 1, U] y) {{
            y = AveragePool<ceil_mode=1, count_include_pad={}, kernel_shape=[300], {}>(x)
        }}"""
    content = onnx.parser.parse_model(text.format(1, padding)).SerializeToString()
    expected = onnx.parser.parse_model(text.format(flag, padding))
    assert onnx.load_from_string(with_exact_pooling(content)) == expected


def test_campplus_is_steady_where_a_pooling_segment_begins(campplus, real_data):
    samples = load_manifest(real_data / "identify-short.csv").data[0].samples
    X = as_audio([samples[:32240], samples[:33000]], 16000)
    full, begun = OnnxEmbedder(campplus, drop_silence=False).fit_transform(X)
    assert cosine_similarity([begun], [full]) > 0.97
