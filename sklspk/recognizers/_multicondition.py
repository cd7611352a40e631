"""``MulticonditionClassifier``."""

from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if

from sklspk._utils.members import NamedMembersMixin
from sklspk._utils.params import check_choice, check_count
from sklspk._utils.seeds import RandomState, draw_seed, mix_seeds
from sklspk.audio._audio import Audio, object_array, row_key
from sklspk.base import BaseRecognizer
from sklspk.base._labels import check_speakers
from sklspk.base._stage import map_rows
from sklspk.corruption import NoiseAugmenter
from sklspk.corruption._conditions import apply_condition, name_conditions
from sklspk.recognizers._reach import (
    back_end,
    confidence,
    enroll,
    fit_with_sessions,
    takes_sessions,
)
from sklspk.recognizers._trials import sessions_or_rows
from sklspk.recognizers._wrapper import Wrapper, default_identifier

_DEFAULT_NOISES = ("white", "pink", "brown", "babble")


def _refuse_row_splitters(estimator: Any) -> None:
    for part in (estimator, *estimator.get_params().values()):
        if (
            hasattr(part, "get_params")
            and not isinstance(part, BaseRecognizer | FrozenEstimator)
            and hasattr(part, "cv")
        ):
            raise ValueError(
                f"{type(part).__name__} cross-validates, and would find copies of its test rows in "
                "training. Put the search around MulticonditionClassifier, with parameters named "
                "estimator__..."
            )


class MulticonditionClassifier(NamedMembersMixin, Wrapper):
    """Train a pipeline on corrupted copies of the audio, and predict on audio as it is given.

    Parameters
    ----------
    estimator : pipeline from audio to speakers, optional
        By default ``SubbandFeaturizer`` and ``UnionGMMClassifier``.
    conditions : condition or list of (name, condition), optional
        A condition is an audio stage or a pipeline of them. Each row of each copy gets one, and
        a row's copies take them in turn. A search reaches ``conditions__snr_db`` or, in a list,
        ``name__snr_db``. By default, white, pink, brown or babble noise at 0 to 20 dB.
    n_copies : int
        Corrupted copies of each row.
    keep_clean : bool
        Train on the originals too. ``n_copies=1, keep_clean=False`` keeps the data's size.
    from_step : str, optional
        The first step of the pipeline that trains on the copies. Earlier ones train on the
        originals.
    corrupt_enrollment : bool
        Model the speakers from the copies, in ``fit`` and ``enroll``, or from the originals alone.
    random_state : int, NumPy generator or None
        Picks each row's condition, and seeds the conditions that have no seed of their own.

    Attributes
    ----------
    estimator_ : the fitted pipeline
    """

    _members = "conditions"

    def __init__(
        self,
        estimator: Any = None,
        conditions: Any = None,
        n_copies: int = 4,
        keep_clean: bool = True,
        from_step: str | None = None,
        corrupt_enrollment: bool = True,
        *,
        random_state: RandomState = None,
    ) -> None:
        self.estimator = estimator
        self.conditions = conditions
        self.n_copies = n_copies
        self.keep_clean = keep_clean
        self.from_step = from_step
        self.corrupt_enrollment = corrupt_enrollment
        self.random_state = random_state

    def _estimator(self) -> Any:
        return default_identifier() if self.estimator is None else self.estimator

    def _conditions(self) -> list[Any]:
        if self.conditions is None:
            return [NoiseAugmenter(_DEFAULT_NOISES)]
        named = name_conditions(self.conditions, self.get_params(deep=False))
        return [condition for _, condition in named]

    def _check_params(self) -> None:
        check_count("n_copies", self.n_copies, 1, 1000)
        _refuse_row_splitters(self._estimator())
        check_choice(
            "from_step", self.from_step, [None, *getattr(self._estimator(), "named_steps", ())]
        )

    def _copies(self, rows: list[Audio]) -> np.ndarray:
        """The originals if they are kept, and then each copy in the rows' order."""
        originals, conditions = object_array(rows), self._conditions()
        keys = map_rows(row_key, rows, self._name)
        turns = np.array([mix_seeds(self.seed_, key) % len(conditions) for key in keys])
        copies = np.empty((self.n_copies, len(rows)), object)
        for number, copy in enumerate(copies):
            for turn, condition in enumerate(conditions):
                if (mine := (turns + number) % len(conditions) == turn).any():
                    copy[mine] = apply_condition(
                        condition, originals[mine], seed=self.seed_, copy=number
                    )
        return np.concatenate([originals, *copies] if self.keep_clean else copies)

    def _repeated(self, labels: np.ndarray) -> np.ndarray:
        return np.tile(labels, self.n_copies + bool(self.keep_clean))

    def fit(self, X: Any, y: Any, sessions: Any = None) -> Self:
        """Fit a clone of the estimator on the copies. A copy keeps its original's session."""
        rows, y, sessions = self._check_training(self._check_input(X, fitting=True), y, sessions)
        if sessions is not None:
            sessions = self._repeated(sessions)
        elif takes_sessions(self._estimator()):
            sessions = self._repeated(sessions_or_rows(None, len(rows), self._name))
        self.seed_ = draw_seed(self.random_state)
        fitted, copies = clone(self._estimator()), self._copies(rows)
        if self.from_step and (split := list(fitted.named_steps).index(self.from_step)):
            head, tail = fitted[:split], fitted[split:]
            head.fit_transform(rows, y)
            fit_with_sessions(tail, head.transform(copies), self._repeated(y), sessions)
            fitted = Pipeline(head.steps + tail.steps)
        else:
            fit_with_sessions(fitted, copies, self._repeated(y), sessions)
        return self._adopt(fitted if self.corrupt_enrollment else enroll(fitted, rows, y))

    def _back_end(self) -> Any:
        return back_end(self.estimator_)

    def enroll(self, X: Any, y: Any, *, keep: bool = False) -> Self:
        """An independent fitted recognizer for the speakers of y; with ``keep``, the old too."""
        rows = self._check_input(X, fitting=False)
        y = check_speakers(y, len(rows), self._name)
        if self.corrupt_enrollment:
            rows, y = self._copies(rows), self._repeated(y)
        return self._around(enroll(self.estimator_, rows, y, keep=keep))

    def predict(self, X: Any) -> np.ndarray:
        """The fitted estimator's predictions."""
        return self._fitted().predict(X)

    @available_if(lambda self: hasattr(self._estimator(), "predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        """The fitted estimator's probabilities."""
        return self._fitted().predict_proba(X)

    def confidence(self, X: Any) -> np.ndarray:
        """The fitted estimator's confidence."""
        return confidence(self._fitted(), X)
