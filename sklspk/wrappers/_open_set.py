"""``OpenSetClassifier``."""

from itertools import pairwise
from typing import Any, Self

import numpy as np

from sklspk.audio import Audio
from sklspk.base import BaseWrapper, check_audio, check_speakers, indexable, kind_of
from sklspk.composition import back_end, fit_member, join, leaves, score_speakers, storable, take
from sklspk.trials import speaker_folds, spread_sample
from sklspk.typing import Estimator, Kind, Label, Labels, Rows
from sklspk.utils import check_number
from sklspk.wrappers._defaults import default_verifier
from sklspk.wrappers._speech_gate import SpeechGate

_MOST_STRANGERS = 700
_FOLDS = 5
_ENOUGH_HELD_OUT = 40
_GALLERY_PARTS = 10
_FRAMES_A_SECOND = 100


def _pieces(row: Any, seconds: float) -> list[Any]:
    """Audio or frames cut into equal parts of about ``seconds``; a vector as it is."""
    if isinstance(row, Audio):
        edges = np.linspace(0, row.duration, max(1, round(row.duration / seconds)) + 1)
        parts = [row.segment(*span) for span in pairwise(edges)]
        return [part for part in parts if np.ptp(part.samples) > 1e-6] if parts[1:] else [row]
    if np.ndim(row) == 2:
        return np.array_split(row, max(1, round(len(row) / _FRAMES_A_SECOND / seconds)))
    return [row]


def _upper_quantile(scores: np.ndarray, speakers: np.ndarray, rate: float) -> float:
    """The score that a share ``rate`` exceeds, with every speaker weighing the same.

    Beyond what the scores can show, their tail is continued as an exponential.
    """
    _, codes, counts = np.unique(speakers, return_inverse=True, return_counts=True)
    order = np.argsort(-scores)
    above = np.cumsum(1 / counts[codes][order]) / len(counts) * len(scores) / (len(scores) + 1)
    falling, anchor = scores[order], min(len(scores) - 1, max(5, len(scores) // 100))
    if rate >= above[anchor] or not anchor:
        return float(np.interp(rate, above, falling))
    scale = np.mean(falling[:anchor] - falling[anchor])
    return float(falling[anchor] + scale * np.log(above[anchor] / rate))


class OpenSetClassifier(BaseWrapper):
    """Name an enrolled speaker, or answer that the voice is unknown.

    The threshold is the score that ``false_accept_rate`` of strangers' clips reach against the
    best of the gallery. Every speaker met in ``fit`` and ``enroll`` plays a stranger to the
    others, so it needs no background corpus, and is set again whenever the gallery changes.
    Speakers that the model was trained on are poor strangers, so ``fit`` also trains without
    some, to measure by how much. Sounds that are unlike the training speech, such as steady noise
    and tones, are unknown whatever they score.

    Parameters
    ----------
    estimator : recognizer or pipeline, optional
        By default ``GMMUBMVerifier``, after ``MFCCFeaturizer`` for audio, or ``PLDAScorer``.
    false_accept_rate : float
        The fraction of strangers' clips that get a name.
    unknown_label : str or int
    test_duration : float
        Seconds in a typical clip to be judged. Longer rows are cut to it to set the threshold.

    Attributes
    ----------
    estimator_ : the fitted estimator
    threshold_ : float
    """

    def __init__(
        self,
        estimator: Estimator | None = None,
        false_accept_rate: float = 0.05,
        unknown_label: Label = "unknown",
        *,
        test_duration: float = 3.0,
    ) -> None:
        self.estimator = estimator
        self.false_accept_rate = false_accept_rate
        self.unknown_label = unknown_label
        self.test_duration = test_duration

    def members(self, kind: Kind = "audio") -> list[Estimator]:
        return [default_verifier(kind) if self.estimator is None else self.estimator]

    def _check_params(self) -> None:
        check_number("false_accept_rate (a fraction)", self.false_accept_rate, 1e-6, 0.99)
        check_number("test_duration", self.test_duration, 0.2)

    def _test_pieces(self, X: Rows, y: np.ndarray) -> tuple[Rows, np.ndarray]:
        if self.unknown_label in y.tolist():
            raise ValueError(f"A speaker is named {self.unknown_label!r}. Set unknown_label.")
        rows = spread_sample(y, _MOST_STRANGERS)
        X = check_audio(take(X, rows), self._name) if kind_of(X) == "audio" else take(X, rows)
        cut = [_pieces(row, self.test_duration) for row in X]
        speakers = np.repeat(y[rows], [len(pieces) for pieces in cut])
        kept = spread_sample(speakers, _MOST_STRANGERS)
        return take([piece for pieces in cut for piece in pieces], kept), speakers[kept]

    def _check_training(self, X: Rows, y: np.ndarray, sessions: np.ndarray | None) -> None:
        if (n_speakers := len(np.unique(y))) < 3:
            raise ValueError(
                f"{self._name} needs three speakers to learn what strangers score, but got "
                f"{n_speakers}. Fit it on more, then enroll the few."
            )

    def _learn(self, X: Rows, y: np.ndarray, sessions: np.ndarray | None) -> None:
        n_speakers = len(np.unique(y))
        pieces, speakers = self._test_pieces(X, y)
        self.strangers_, self.stranger_names_ = (
            storable(self.embed(pieces)),
            speakers.astype(str),
        )
        self.gates_ = [SpeechGate().fit(part) for part in leaves(self.strangers_)]
        honest, flattered, whose = [], [], []
        for held_out in speaker_folds(y, np.zeros(len(y)), min(_FOLDS, n_speakers)):
            train, theirs = (
                np.flatnonzero(~held_out),
                np.flatnonzero(np.isin(speakers, y[held_out])),
            )
            known = None if sessions is None else sessions[train]
            other = fit_member(self.members(kind_of(X))[0], take(X, train), y[train], known)
            honest += list(self._best(other, take(pieces, theirs)))
            without = back_end(self.estimator_).unenroll(y[held_out])
            flattered += list(self._best(without, take(self.strangers_, theirs)))
            whose += list(speakers[theirs])
            if len(set(whose)) >= _ENOUGH_HELD_OUT:
                break
        levels = [_upper_quantile(np.array(s), np.array(whose), 0.25) for s in (honest, flattered)]
        self.optimism_, self.n_trained_strangers_ = levels[0] - levels[1], len(speakers)
        self._set_threshold()
        if len(whose) == len(speakers):
            rate = self.false_accept_rate * (
                1 - 1 / min(_FOLDS, n_speakers)
            )  # of smaller galleries
            direct = _upper_quantile(np.array(honest), np.array(whose), rate)
            self.threshold_: float = max(self.threshold_, direct)

    @staticmethod
    def _best(estimator: Estimator, X: Rows) -> np.ndarray:
        return score_speakers(estimator, X).max(axis=1)

    def _set_threshold(self) -> Self:
        scorer, names = back_end(self.estimator_), self.classes_.astype(str)
        best = np.full(len(self.strangers_), np.nan)
        if len(absent := np.flatnonzero(~np.isin(self.stranger_names_, names))):
            best[absent] = self._best(scorer, take(self.strangers_, absent))
        # A score may depend on who else is enrolled, so a stranger must really leave the gallery.
        for part in range(_GALLERY_PARTS if len(names) > 1 else 0):
            leaving = slice(part, None, _GALLERY_PARTS)
            if len(rows := np.flatnonzero(np.isin(self.stranger_names_, names[leaving]))):
                others = scorer.unenroll(self.classes_[leaving])
                best[rows] = self._best(others, take(self.strangers_, rows))
        trained = np.arange(len(best)) < self.n_trained_strangers_

        def level(rows: np.ndarray) -> float:
            return _upper_quantile(best[rows], self.stranger_names_[rows], self.false_accept_rate)

        self.threshold_ = level(trained & ~np.isnan(best)) + self.optimism_
        # Newcomers are few, but come from the place of use, where voices may be more alike.
        if (newcomers := ~trained & ~np.isnan(best)).any():
            count = len(set(self.stranger_names_[newcomers]))
            self.threshold_ += max(0, level(newcomers) - self.threshold_) * count / (count + 3)
        return self

    def enroll(self, X: Rows, y: Labels, *, keep: bool = False) -> Self:
        """An independent fitted recognizer for the speakers of y, with a threshold of its own."""
        X = indexable(X, self._name)
        y = check_speakers(y, len(X), self._name)
        other = super().enroll(X, y, keep=keep)
        pieces, speakers = self._test_pieces(X, y)
        new = np.flatnonzero(~np.isin(speakers.astype(str), self.stranger_names_))
        if len(new):
            rows = join([other.strangers_, storable(self.embed(take(pieces, new)))])
            names, first = (
                np.r_[self.stranger_names_, speakers[new].astype(str)],
                self.n_trained_strangers_,
            )
            kept = np.r_[:first, first + spread_sample(names[first:], _MOST_STRANGERS)]
            other.strangers_, other.stranger_names_ = take(rows, kept), names[kept]
        return other._set_threshold()

    def unenroll(self, speakers: Label | Labels) -> Self:
        """An independent fitted recognizer without these speakers, with a threshold of its own."""
        return super().unenroll(speakers)._set_threshold()

    def score_speakers(self, X: Rows) -> np.ndarray:
        """The fitted estimator's scores, shaped ``(n, n_speakers)``."""
        return self.member_scores(X)[0]

    def score_pairs(self, X: Rows, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """``score_speakers(X)[rows, columns]``. Some recognizers skip the other scores."""
        return self.member_pair_scores(X, rows, columns)[0]

    def predict(self, X: Rows) -> np.ndarray:
        """The best-scoring speaker of each row, or ``unknown_label``."""
        embedded = self.embed(X)
        scores = score_speakers(back_end(self.estimator_), embedded)
        speech = [
            gate.predict(part) for gate, part in zip(self.gates_, leaves(embedded), strict=False)
        ]
        known = (scores.max(axis=1) >= self.threshold_) & np.all(speech, axis=0)
        alike = isinstance(self.unknown_label, str) == (self.classes_.dtype.kind == "U")
        labels = np.array([*self.classes_.tolist(), self.unknown_label], None if alike else object)
        return labels[np.where(known, scores.argmax(axis=1), -1)]

    def score(self, X: Rows, y: Labels, sample_weight: np.ndarray | None = None) -> float:
        """Accuracy, where the right answer for anyone not enrolled is ``unknown_label``."""
        enrolled = set(self.classes_.tolist())
        truth = [
            name if name in enrolled else self.unknown_label
            for name in np.ravel(np.asarray(y)).tolist()
        ]
        right = [said == true for said, true in zip(self.predict(X), truth, strict=True)]
        return float(np.average(right, weights=sample_weight))
