import os

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from sklspk import OnnxEmbedder, PLDAScorer
from sklspk.pretrained import forget_vectors
from sklspk.pretrained._memo import Memo


def test_a_search_runs_the_network_once_for_each_clip(tiny_onnx, speech, runs):
    model = make_pipeline(OnnxEmbedder(tiny_onnx).fit(speech.data), PLDAScorer())
    runs.clear()
    GridSearchCV(model, {"pldascorer__shrinkage": [1, 2]}, cv=3).fit(speech.data, speech.target)
    assert len(runs) == len(speech.data)


def test_threads_share_one_run(tiny_onnx, speech, runs):
    embedder = OnnxEmbedder(tiny_onnx, n_jobs=4).fit(speech.data)
    runs.clear()
    embedder.transform(np.repeat(speech.data[:5], 4))
    assert len(runs) == 5


def test_models_do_not_share_vectors(make_onnx, speech):
    bare = make_onnx(framework=None)
    first, *others = (
        embedder.fit_transform(speech.data[:1])
        for embedder in (
            OnnxEmbedder(bare, family="3d-speaker"),
            OnnxEmbedder(bare, family="wespeaker"),
            OnnxEmbedder(make_onnx(seed=1)),
        )
    )
    assert all(np.abs(first - other).max() > 0.01 for other in others)


def test_the_memo_is_bounded_and_outlives_errors_and_edits():
    memo, big = Memo(30_000), np.ones(1000)
    with pytest.raises(ZeroDivisionError):
        memo.get("a", lambda: 1 / 0)
    for key in "abacd":
        memo.get(key, big.copy)[:] = -1
    assert [memo.get(key, lambda: 0 * big).any() for key in "acdb"] == [True, True, True, False]
    assert memo.get("d", big.copy).min() > 0


def test_the_disk_cache_follows_the_weights_and_not_the_processor(
    make_onnx, speech, tmp_path, runs
):
    path, X = make_onnx(), speech.data[:3]
    before = OnnxEmbedder(path, cache_dir=tmp_path).fit_transform(X)
    again = OnnxEmbedder(path, cache_dir=tmp_path).fit(X)
    again.fingerprint_ *= 1 + 1e-5
    forget_vectors()
    runs.clear()
    np.testing.assert_allclose(again.transform(X), before, rtol=1e-6)
    assert not runs
    os.replace(make_onnx(seed=1), path)
    assert np.abs(again.fit_transform(X) - before).max() > 0.1


@pytest.mark.parametrize(("n_clips", "threads"), [(1, 2), (4, 1)])
def test_a_lone_clip_gets_all_the_threads(tiny_onnx, speech, runs, n_clips, threads):
    OnnxEmbedder(tiny_onnx, n_jobs=2).fit_transform(speech.data[:n_clips])
    assert runs[-1][0].get_session_options().intra_op_num_threads == threads


def test_columns_can_be_named(tiny_onnx, speech):
    embedder = OnnxEmbedder(tiny_onnx).set_output(transform="pandas")
    assert embedder.fit_transform(speech.data[:2]).columns[-1] == "onnxembedder23"
