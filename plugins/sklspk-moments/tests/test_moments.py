import io

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import sklspk
from sklspk.datasets import make_speakers
from sklspk.testing import check_stage
from sklspk_moments import ImpostorScale, MomentEmbedder

WRAPPERS = [
    sklspk.MulticonditionClassifier,
    sklspk.OpenSetClassifier,
    sklspk.ScoreCalibrator,
    sklspk.ScoreNormalizer,
    lambda inner: sklspk.ScoreFusion([("a", inner), ("b", inner)]),
]


@pytest.mark.parametrize("stage", [MomentEmbedder(), ImpostorScale()], ids=repr)
def test_contract(stage):
    check_stage(stage)


@pytest.mark.parametrize("wrap", WRAPPERS)
def test_both_work_in_a_wrapper_a_search_and_a_file(wrap):
    speech, new = make_speakers(10, 6), make_speakers(4, 6, n_sessions=1, random_state=1)
    inner = make_pipeline(sklspk.MFCCFeaturizer(), MomentEmbedder(), sklspk.CosineScorer())
    model = wrap(ImpostorScale(inner))
    name = next(key for key in model.get_params() if key.endswith("cosinescorer__shrinkage"))
    search = GridSearchCV(model, {name: [1, 3]}, cv=2, error_score="raise")
    gallery = sklspk.enroll(search.fit(speech.data, speech.target), new.data[::2], new.target[::2])
    sklspk.save(gallery, file := io.BytesIO())
    scores = sklspk.score_speakers(sklspk.load(file), new.data[1::2])
    np.testing.assert_allclose(scores, gallery.score_speakers(new.data[1::2]), atol=1e-4)
    assert np.mean(gallery.classes_[scores.argmax(axis=1)] == new.target[1::2]) > 0.7
