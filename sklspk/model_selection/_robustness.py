"""Cross-validation under noise and other conditions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias, cast

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import check_scoring
from sklearn.model_selection import (
    BaseCrossValidator,
    ParameterGrid,
    StratifiedGroupKFold,
    check_cv,
)

from sklspk.audio import object_array
from sklspk.base import check_audio, check_speakers
from sklspk.corruption import apply_condition, condition_stages, freeze_seeds, name_conditions
from sklspk.parallel import parallel_map
from sklspk.typing import Condition, Conditions, Estimator, Labels, Params, Rows
from sklspk.utils import RandomState, draw_seed

Scorer: TypeAlias = Callable[..., float]
Scoring: TypeAlias = str | Scorer | Sequence[str] | Mapping[str, str | Scorer] | None
Grid: TypeAlias = Mapping[str, Sequence[object]] | Sequence[Mapping[str, Sequence[object]]] | None
Split: TypeAlias = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class _RobustnessScorer:
    conditions: list[tuple[str, Estimator]]
    scoring: Scoring
    seed: int

    def __call__(self, estimator: Estimator, X: Rows, y: Labels) -> float:
        scorer = check_scoring(estimator, self.scoring)
        heard = (apply_condition(condition, X, seed=self.seed) for _, condition in self.conditions)
        return float(np.mean([scorer(estimator, rows, y) for rows in heard]))


def make_robustness_scorer(
    conditions: Conditions, *, scoring: Scoring = "accuracy", random_state: RandomState = None
) -> Scorer:
    """A scorer for searches: the mean score over the test rows under each condition.

    The seed is drawn now, so every candidate hears the same noise.

    Parameters
    ----------
    conditions : condition or list of (name, condition)
        A condition is an audio stage, a pipeline of them, or None for clean speech.
    scoring : str or scorer
    random_state : int, NumPy generator or None
        Seeds the conditions that have no seed of their own.
    """
    named = [(name, freeze_seeds(condition)) for name, condition in name_conditions(conditions)]
    return _RobustnessScorer(named, scoring, draw_seed(random_state))


def _settings(conditions: Conditions, param_grid: Grid) -> list[tuple[Params, Condition]]:
    """Each condition at each distinct point of the grid, with the columns that describe it."""
    settings: list[tuple[Params, Condition]] = []
    grid = ParameterGrid(param_grid or {})
    unused = {key for point in grid for key in point}
    for name, condition in name_conditions(conditions):
        own = cast(Estimator, condition).get_params() if condition_stages(condition) else {}
        seen = set()
        for point in grid:
            mine = {key: x for key, x in point.items() if key.removeprefix(f"{name}__") in own}
            unused -= mine.keys()
            if (identity := tuple((key, id(x)) for key, x in mine.items())) not in seen:
                seen.add(identity)
                params = {key.removeprefix(f"{name}__"): x for key, x in mine.items()}
                variant = clone(condition).set_params(**params) if params else condition
                settings.append(({"condition": name, **mine}, variant))
    if unused:
        raise ValueError(
            f"No condition has the parameter {unused.pop()!r}. param_grid varies the conditions, "
            "as in {'snr_db': [20, 10, 0]}; a Pipeline's are named step__parameter."
        )
    return settings


def _score_fold(
    estimator: Estimator,
    X: np.ndarray,
    y: np.ndarray,
    settings: list[tuple[Params, Condition]],
    scoring: Scoring,
    seed: int,
    split: Split,
) -> list[Params]:
    train, test = split
    fitted = clone(estimator).fit(X[train], y[train])
    scorer, records = check_scoring(fitted, scoring), []
    for columns, condition in settings:
        score = scorer(fitted, apply_condition(condition, X[test], seed=seed), y[test])
        records.append(columns | (score if isinstance(score, dict) else {"score": score}))
    return records


def robustness_curve(
    estimator: Estimator,
    X: Rows,
    y: Labels,
    conditions: Conditions,
    *,
    param_grid: Grid = None,
    cv: int | BaseCrossValidator | Iterable[Split] | None = None,
    groups: Labels | None = None,
    scoring: Scoring = None,
    n_jobs: int | None = None,
    random_state: RandomState = 0,
    verbose: bool = False,
) -> pd.DataFrame:
    """Cross-validate once, and score each fold under every condition.

    Parameters
    ----------
    estimator : pipeline from audio to speakers
        It is fitted once a fold, on the training rows as they are.
    X, y : audio, and its speakers
    conditions : condition or list of (name, condition)
        A condition is an audio stage, a pipeline of them, or None for clean speech.
    param_grid : dict or list of dicts, optional
        Values for the conditions' parameters. ``"snr_db"`` reaches every condition that has it,
        and ``"name__snr_db"`` one of them.
    cv : int or splitter, optional
        Folds, 5 by default. They are stratified, and keep each of the ``groups`` together.
    groups : array-like, optional
        Pass the corpus's ``sessions`` to test on sessions that training has not heard.
    scoring : str, scorer, list or dict, optional
        By default the estimator's own score, which is accuracy.
    n_jobs : int, optional
        Folds to run at once.
    random_state : int, NumPy generator or None
        Seeds the conditions that have no seed of their own. It is fixed by default, so that the
        curves of two estimators hear the same noise.
    verbose : bool

    Returns
    -------
    DataFrame
        One row for each fold and setting, with the columns ``fold``, ``condition``, one for each
        parameter of the grid (empty where a condition lacks it), and ``score`` or the metrics.
    """
    rows = object_array(check_audio(X, "robustness_curve"))
    y = check_speakers(y, len(rows), "robustness_curve")
    settings = [(columns, freeze_seeds(one)) for columns, one in _settings(conditions, param_grid)]
    if groups is not None and (cv is None or isinstance(cv, int)):
        cv = StratifiedGroupKFold(cv or 5)
    folds = parallel_map(
        partial(_score_fold, estimator, rows, y, settings, scoring, draw_seed(random_state)),
        list(check_cv(cv, y, classifier=True).split(rows, y, groups)),
        n_jobs=n_jobs,
        progress="Folds" if verbose else None,
        prefer="processes",
    )
    table = pd.DataFrame([{"fold": i, **row} for i, fold in enumerate(folds) for row in fold])
    leading = ["fold", *dict.fromkeys(key for columns, _ in settings for key in columns)]
    scores = [name for name in table if name not in leading]
    table.attrs["scores"] = scores
    return table[leading + scores]
