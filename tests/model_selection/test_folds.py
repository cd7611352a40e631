import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import GroupKFold, StratifiedKFold

from sklspk import Audio
from sklspk.model_selection import robustness_curve


class Leak(ClassifierMixin, BaseEstimator):
    """Scores the share of tests whose session it has heard."""

    def fit(self, X, y):
        self.heard_ = {(speaker, row.session) for row, speaker in zip(X, y, strict=True)}
        return self

    def score(self, X, y):
        assert set(y) <= {speaker for speaker, _ in self.heard_}
        tests = [(speaker, row.session) for row, speaker in zip(X, y, strict=True)]
        return {"score": np.mean([test in self.heard_ for test in tests]), "n": len(y)}


def curve(sessions_by_speaker, repeats=5, **params):
    pairs = repeats * [(i, day) for i, days in enumerate(sessions_by_speaker) for day in days]
    X = [Audio([0.0, 0.1], 16000, session=day) for _, day in pairs]
    return robustness_curve(Leak(), X, [speaker for speaker, _ in pairs], None, **params)


@pytest.mark.parametrize(
    ("sessions", "n_folds", "n_tested", "note"),
    [
        (["abc", "abc", "abc"], 3, 9, None),
        (["ab", "cd", "ef"], 2, 6, None),
        (["abcdefg", "ab", "xyz"], 5, 12, None),
        (["ab", "abc", "a"], 3, 5, "1 of 3 speakers"),
        (["ab", ["a", "b", None]], 2, 4, "5 rows name no session"),
    ],
)
def test_sessions_are_held_out_by_default(sessions, n_folds, n_tested, note):
    table = curve(sessions)
    assert not table["score"].any()
    assert (len(table), table["n"].sum()) == (n_folds, 5 * n_tested)
    assert [note in one for one in table.attrs["notes"]] == [True] * bool(note)


@pytest.mark.parametrize(
    ("sessions", "params", "note"),
    [
        (["a", "b"], {}, "10 of 10 tests"),
        (["ab", "c"], {}, "15 of 15 tests"),
        ([[None], [None]], {}, "no sessions"),
        (["abc", "abc"], {"cv": StratifiedKFold(2)}, "30 of 30 tests"),
        (["ab", "ab"], {"groups": np.arange(20) // 4}, "20 of 20 tests"),
    ],
)
def test_the_result_says_when_they_are_not(sessions, params, note):
    table = curve(sessions, **params)
    assert table["score"].all()
    assert [note in one for one in table.attrs["notes"]] == [True]


def test_files_that_are_their_own_sessions_are_noted():
    assert "of its own" in curve(["abc", "def"], repeats=1).attrs["notes"][0]


def test_groups_stand_in_for_sessions_and_sessions_for_groups():
    assert not curve([[None], [None]], groups=np.arange(10) // 2).attrs["notes"]
    assert not curve(["abc", "abc"], cv=GroupKFold(3))["score"].any()
