import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from sklspk import GMMClassifier, MFCCFeaturizer, NoiseAugmenter, SilenceRemover, score_speakers
from sklspk.model_selection import make_robustness_scorer, robustness_curve


@pytest.fixture
def model():
    return make_pipeline(MFCCFeaturizer(), GMMClassifier(8))


def test_curve_is_tidy_and_fits_once_a_fold(model, speech, monkeypatch):
    fits, fit = [], GMMClassifier.fit
    monkeypatch.setattr(GMMClassifier, "fit", lambda *args: fits.append(1) or fit(*args))
    conditions = [("clean", None), ("hiss", NoiseAugmenter("white", when="fit"))]
    table = robustness_curve(
        model, speech.data, speech.target, conditions,
        param_grid={"snr_db": [40, -10]}, cv=3, groups=speech.sessions,
    )  # fmt: skip
    assert list(table) == ["fold", "condition", "snr_db", "score"]
    assert (len(table), len(fits)) == (9, 3)
    by_snr = table.groupby("snr_db")["score"].mean()
    assert by_snr[40] > by_snr[-10] + 0.4


def test_pipeline_conditions_and_several_metrics(model, speech):
    table = robustness_curve(
        model, speech.data, speech.target, make_pipeline(SilenceRemover(), NoiseAugmenter()),
        param_grid={"noiseaugmenter__snr_db": [(0, 5)]}, cv=2, scoring=["accuracy", "f1_macro"],
    )  # fmt: skip
    assert list(table)[2:] == ["noiseaugmenter__snr_db", "accuracy", "f1_macro"]


def test_an_unknown_parameter_is_refused(model, speech):
    with pytest.raises(ValueError, match="'snr'"):
        robustness_curve(
            model, speech.data, speech.target, NoiseAugmenter(), param_grid={"snr": [0]}
        )


def mean_score(estimator, X, y):
    return score_speakers(estimator, X).mean()


@pytest.mark.parametrize("random_state", [None, np.random.RandomState(0)])
def test_identical_candidates_get_identical_scores(model, speech, random_state):
    scorer = make_robustness_scorer(NoiseAugmenter(random_state=random_state), scoring=mean_score)
    search = GridSearchCV(model, {"gmmclassifier__max_iter": [2, 2]}, scoring=scorer, cv=2)
    first, second = search.fit(speech.data, speech.target).cv_results_["mean_test_score"]
    assert first == second


def test_each_dict_of_a_grid_adds_rows_only_where_it_reaches(model, speech):
    conditions = [("clean", None), ("hiss", NoiseAugmenter("white")), ("hum", NoiseAugmenter())]
    grid = [{"hiss__snr_db": [0, 10]}, {"hum__snr_db": [5]}]
    table = robustness_curve(model, speech.data, speech.target, conditions, param_grid=grid, cv=2)
    assert list(table.query("fold == 0")["condition"]) == ["clean", "hiss", "hiss", "hum"]
