"""``make_speakers``."""

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from sklspk.audio import Audio, check_sample_rate
from sklspk.datasets._corpus import as_corpus
from sklspk.synthesis import draw_voice, speak, vary_voice
from sklspk.utils import RandomState, check_count, check_number, draw_seed

_LEVEL = 0.04
_HISS = 0.002  # a microphone's own noise, 54 dB below the speech


def make_speakers(
    n_speakers: int = 12,
    n_utterances: int = 12,
    *,
    n_sessions: int = 3,
    duration: float = 2.0,
    sample_rate: int = 16000,
    random_state: RandomState = 0,
) -> Bunch:
    """Synthesise a corpus of distinct, speech-like voices that say random syllables.

    Speakers differ in pitch, vocal tract, accent and voice quality. From session to session the
    voice, the microphone's colour and the level all move a little.

    Parameters
    ----------
    n_speakers : int
    n_utterances : int
        For each speaker; they take the sessions in turn.
    n_sessions : int
        For each speaker.
    duration : float
        Of each utterance, in seconds.
    sample_rate : int
    random_state : int, NumPy generator or None

    Returns
    -------
    Bunch
        As for :func:`load_folder`, with the samples in memory.
    """
    check_count("n_speakers", n_speakers)
    check_count("n_utterances", n_utterances)
    check_count("n_sessions", n_sessions)
    check_number("duration (in seconds)", duration, 0.25, 600)
    sample_rate, seed = check_sample_rate(sample_rate), draw_seed(random_state)
    rows, records = [], []
    for speaker in range(n_speakers):
        name, voice = f"speaker{speaker:03}", draw_voice(np.random.default_rng([seed, speaker]))
        for utterance in range(n_utterances):
            session = utterance % n_sessions
            day = np.random.default_rng([seed, speaker, 1, session])
            rng = np.random.default_rng([seed, speaker, 2, utterance])
            speech = speak(vary_voice(voice, day), round(duration * sample_rate), sample_rate, rng)
            speech += _HISS * rng.standard_normal(len(speech), np.float32)
            microphone = _LEVEL * np.exp(day.normal(0, 0.3)) * np.r_[1, day.normal(0, 0.08, 6)]
            samples = np.convolve(speech, microphone)[: len(speech)]
            rows.append(Audio(samples, sample_rate, session=f"{name}/{session}"))
            records.append({"speaker": name, "session": str(session), "f0": voice.f0})
    return as_corpus(pd.DataFrame(records), rows)
