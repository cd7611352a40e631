import os
import pickle

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from sklspk import (
    Audio,
    GMMClassifier,
    IVectorExtractor,
    MFCCFeaturizer,
    NoiseAugmenter,
    PLDAScorer,
    RIRReverberator,
    SilenceRemover,
    TelephoneChannel,
    score_speakers,
)
from sklspk.datasets import load_folder
from sklspk.parallel._map import _Batch


def test_a_search_featurizes_each_file_once(speech_folder, tmp_path, monkeypatch):
    calls, featurize = [], MFCCFeaturizer._featurize
    monkeypatch.setattr(MFCCFeaturizer, "_featurize", lambda *a: calls.append(1) or featurize(*a))
    corpus, model = (
        load_folder(speech_folder),
        make_pipeline(MFCCFeaturizer(cache_dir=tmp_path), GMMClassifier()),
    )
    GridSearchCV(model, {"gmmclassifier__n_gaussians": [2, 4]}, cv=2).fit(
        corpus.data, corpus.target
    )
    assert len(calls) == len(corpus.data)


def test_nothing_is_served_stale(tmp_path, speech):
    clip, noise = tmp_path / "clip.wav", tmp_path / "noise.wav"
    speech.data[0].write(clip)
    speech.data[1].write(noise)

    def check(row, **params):
        cached = MFCCFeaturizer(cache_dir=tmp_path / "cache", **params).fit_transform([row])[0]
        assert isinstance(cached, np.memmap)
        np.testing.assert_array_equal(cached, MFCCFeaturizer(**params).fit_transform([row])[0])

    noisy = NoiseAugmenter(noise, random_state=0).corrupt([clip])[0]
    for changed, source in [(noise, 2), (clip, 3), (clip, 4)]:
        check(clip)
        check(noisy)
        times = changed.stat().st_atime_ns, changed.stat().st_mtime_ns
        speech.data[source].write(changed)
        os.utime(changed, ns=times)
    for step in (2, 3):
        check(clip, n_ceps=step)
        check(Audio.from_file(clip).map(lambda x, rate, step=step: x[::step], key=step))
    for pack in (tmp_path / "cache/packs").iterdir():
        pack.write_bytes(b"")
    check(clip, n_ceps=2)
    for pack in (tmp_path / "cache/packs").iterdir():
        pack.write_bytes(bytes(pack.stat().st_size))
    check(clip, n_ceps=2)


def test_only_what_declares_a_key_is_cached(tmp_path, speech):
    class Mine(MFCCFeaturizer):
        pass

    def is_cached(stage, row):
        return isinstance(stage(cache_dir=tmp_path).fit_transform([row])[0], np.memmap)

    row = speech.data[0]
    assert not is_cached(MFCCFeaturizer, row.map(lambda samples, rate: samples))
    assert not is_cached(Mine, row)
    Mine.cache_version = 1
    assert is_cached(Mine, row)
    scene = make_pipeline(RIRReverberator(), NoiseAugmenter(), TelephoneChannel(), SilenceRemover())
    assert is_cached(MFCCFeaturizer, scene.fit_transform([row])[0])


def test_workers_get_cached_frames_as_paths(speech, tmp_path):
    frames = MFCCFeaturizer(cache_dir=tmp_path).fit_transform(speech.data[:5])
    sent = pickle.dumps(_Batch([(0, np.asarray(frames[1])[7:])]))
    assert len(sent) < 1000
    np.testing.assert_array_equal(pickle.loads(sent).items[0][1], frames[1][7:])


@pytest.mark.filterwarnings("ignore")
def test_dask_gives_the_local_results(speech_folder, tmp_path):
    corpus = load_folder(speech_folder)

    def scores(cache_dir):
        model = make_pipeline(
            MFCCFeaturizer(cache_dir=cache_dir), IVectorExtractor(8, 5), PLDAScorer()
        )
        search = GridSearchCV(model, {"pldascorer__lda": [2, 4]}, cv=2, error_score="raise")
        search.fit(corpus.data, corpus.target)
        return np.r_[
            search.cv_results_["mean_test_score"], score_speakers(search, corpus.data).ravel()
        ]

    local = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with (
        LocalCluster(**local) as cluster,
        Client(cluster) as client,
        joblib.parallel_config("dask"),
    ):
        distributed = scores(tmp_path)
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    np.testing.assert_allclose(distributed, scores(None), atol=0.02)
