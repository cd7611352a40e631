"""``MulticonditionClassifier``."""

from collections.abc import Sequence
from functools import partial
from typing import Self

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils.metaestimators import available_if

from sklspk.audio import Audio, object_array, resample, row_key
from sklspk.base import BaseRecognizer, BaseWrapper, check_audio, check_speakers, map_rows
from sklspk.composition import (
    NamedMembersMixin,
    back_end,
    confidence,
    enroll,
    fit_member,
    last_step,
    needs_sessions,
    without_speakers,
)
from sklspk.corruption import NoiseAugmenter, apply_condition, name_conditions
from sklspk.features import SubbandFeaturizer
from sklspk.frame_models import UnionGMMClassifier
from sklspk.typing import Condition, Conditions, Estimator, Kind, Labels, Params, Rows
from sklspk.utils import RandomState, check_choice, check_count, check_number, draw_seed, mix_seeds

_DEFAULT_NOISES = ("white", "pink", "brown", "babble")


def _at_speed(speed: float, samples: np.ndarray, sample_rate: int) -> np.ndarray:
    return resample(samples, round(speed * sample_rate), sample_rate)


def _refuse_row_splitters(estimator: Estimator) -> None:
    if isinstance(estimator, FrozenEstimator):
        return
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


class MulticonditionClassifier(NamedMembersMixin, BaseWrapper):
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
    speeds : list of float
        Also train on the audio played at these speeds, such as ``[0.9, 1.1]``, as other speakers.
        That enlarges a small background corpus. They are not left enrolled.
    random_state : int, NumPy generator or None
        Picks each row's condition, and seeds the conditions that have no seed of their own.

    Attributes
    ----------
    estimator_ : the fitted pipeline
    """

    input_kind = "audio"
    state_version = 2
    _members = "conditions"

    def __init__(
        self,
        estimator: Estimator | None = None,
        conditions: Conditions = None,
        n_copies: int = 4,
        keep_clean: bool = True,
        from_step: str | None = None,
        corrupt_enrollment: bool = True,
        *,
        speeds: Sequence[float] = (),
        random_state: RandomState = None,
    ) -> None:
        self.estimator = estimator
        self.conditions = conditions
        self.n_copies = n_copies
        self.keep_clean = keep_clean
        self.from_step = from_step
        self.corrupt_enrollment = corrupt_enrollment
        self.speeds = speeds
        self.random_state = random_state

    @classmethod
    def upgrade_state(cls, params: Params, state: Params, version: int) -> None:
        if (labels := state.get("classes_")) is not None:
            state["label_span_"] = (
                0 if labels.dtype.kind == "U" else int(np.ptp(labels.astype(int))) + 1
            )

    def members(self, kind: Kind = "audio") -> list[Estimator]:
        if self.estimator is None:
            return [make_pipeline(SubbandFeaturizer(), UnionGMMClassifier())]
        return [self.estimator]

    @property
    def needs_sessions(self) -> bool:  # type: ignore[override]
        return needs_sessions(self.members()[0])

    @property
    def enrolls_from_audio(self) -> bool:  # type: ignore[override]
        return self.corrupt_enrollment

    @property
    def gives_log_ratios(self) -> bool:  # type: ignore[override]
        return getattr(last_step(self.members()[0]), "gives_log_ratios", False)

    def _conditions(self) -> list[Condition]:
        if self.conditions is None:
            return [NoiseAugmenter(_DEFAULT_NOISES)]
        named = name_conditions(self.conditions, self.get_params(deep=False))
        return [condition for _, condition in named]

    def _check_params(self) -> None:
        check_count("n_copies", self.n_copies, 1, 1000)
        for speed in self.speeds:
            check_number("each of speeds", speed, 0.5, 2)
        _refuse_row_splitters(self.members()[0])
        check_choice(
            "from_step", self.from_step, [None, *getattr(self.members()[0], "named_steps", ())]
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

    def _fit_members(self, X: Rows, y: np.ndarray, sessions: np.ndarray | None) -> list[Estimator]:
        rows, (member,) = check_audio(X, self._name), self.members()
        self.seed_ = draw_seed(self.random_state)
        self.label_span_ = 0 if y.dtype.kind == "U" else int(y.max()) - int(y.min()) + 1
        if isinstance(member, FrozenEstimator):
            return [fit_member(member, *self._enrollment(rows, y))]
        copies, labels, originals = self._training_set(rows, y)
        sessions = None if sessions is None else sessions[originals]
        if self.from_step and (split := list(member.named_steps).index(self.from_step)):
            head = clone(member[:split])
            head.fit_transform(rows, y)
            tail = fit_member(member[split:], head.transform(copies), labels, sessions)
            fitted = Pipeline(head.steps + tail.steps)
        else:
            fitted = fit_member(member, copies, labels, sessions)
        if not self.corrupt_enrollment:
            return [enroll(fitted, rows, y)]
        return [without_speakers(fitted, np.setdiff1d(labels, y)) if len(self.speeds) else fitted]

    def _at_speeds(self, y: np.ndarray) -> list[np.ndarray]:
        """The speakers' labels at each other speed."""
        if y.dtype.kind == "U":
            return [np.char.add(y, f" at speed {speed}") for speed in self.speeds]
        return [y.astype(int) + (n + 1) * self.label_span_ for n in range(len(self.speeds))]

    def forget(self, speakers: np.ndarray) -> None:
        super().forget(
            np.setdiff1d(np.concatenate([speakers, *self._at_speeds(speakers)]), self.classes_)
        )

    def _training_set(self, rows: list[Audio], y: np.ndarray) -> tuple[np.ndarray, ...]:
        """All copies, their speakers, and the row that each was made from."""
        originals = self._repeated(np.arange(len(rows)))
        parts = [(self._copies(rows), y[originals], originals)]
        for number, (speed, names) in enumerate(
            zip(self.speeds, self._at_speeds(y), strict=True), 1
        ):
            step = partial(_at_speed, speed)
            played = [row.map(step, salt=number, key=step) for row in rows]
            # New voices matter more than their conditions, so each row gives half of its copies.
            kept = np.flatnonzero((np.arange(len(originals)) // len(rows) + originals) % 2 == 0)
            parts.append((self._copies(played)[kept], names[originals[kept]], originals[kept]))
        return tuple(map(np.concatenate, zip(*parts, strict=True)))

    def _enrollment(self, rows: list[Audio], y: np.ndarray) -> tuple[Rows, np.ndarray]:
        return (self._copies(rows), self._repeated(y)) if self.corrupt_enrollment else (rows, y)

    def back_end(self) -> Estimator:
        """The fitted estimator's: frames and vectors cannot be corrupted."""
        return back_end(self.estimator_)

    def enroll(self, X: Rows, y: Labels, *, keep: bool = False) -> Self:
        """An independent fitted recognizer for the speakers of y; with ``keep``, the old too."""
        rows = self._check_input(X, fitting=False)
        speakers = check_speakers(y, len(rows), self._name)
        return super().enroll(*self._enrollment(rows, speakers), keep=keep)

    def score_speakers(self, X: Rows) -> np.ndarray:
        """The fitted estimator's scores, shaped ``(n, n_speakers)``."""
        return self.member_scores(X)[0]

    def score_pairs(self, X: Rows, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """``score_speakers(X)[rows, columns]``. Some recognizers skip the other scores."""
        return self.member_pair_scores(X, rows, columns)[0]

    def predict(self, X: Rows) -> np.ndarray:
        """The fitted estimator's predictions."""
        return self.estimator_.predict(X)

    @available_if(lambda self: hasattr(self._known_members()[0], "predict_proba"))
    def predict_proba(self, X: Rows) -> np.ndarray:
        """The fitted estimator's probabilities."""
        return self.estimator_.predict_proba(X)

    def confidence(self, X: Rows) -> np.ndarray:
        """The fitted estimator's confidence."""
        return confidence(self.estimator_, X)
