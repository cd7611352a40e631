"""Fits sklspk/speech/band_model.npz: how the levels of speech's frequency bands vary together.

The shipped numbers come from the background speakers of the verification protocol, which is cut
from LibriSpeech (V. Panayotov, CC BY 4.0).
"""

import argparse
from pathlib import Path

import numpy as np

from sklspk.audio import read_mono
from sklspk.datasets import load_manifest
from sklspk.speech import find_band, full_band, prepare_speech, spectrogram
from sklspk.trials import spread_sample

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("manifest", help="whose rows with the role 'background' are used")
corpus = load_manifest(parser.parse_args().manifest)
background = (corpus.frame["role"] == "background").to_numpy()
rows = corpus.data[background][spread_sample(corpus.target[background], 1000)]

clips = [prepare_speech(read_mono(row, 16000), 16000, fill=False) for row in rows]
levels = [spectrogram(x, 16000)[1] for x in clips if find_band(x, 16000) == full_band(16000)]
means = np.array([clip.mean(axis=0) for clip in levels], float)
shapes = means - means.mean(axis=1, keepdims=True)
# The ridge keeps a handset's ripples from being extrapolated into the missing bands.
ridge = np.eye(means.shape[1])
np.savez(
    Path(__file__).parents[1] / "sklspk/speech/band_model.npz",
    mean=shapes.mean(axis=0),
    between=np.cov(shapes.T) + 0.1 * ridge,
    within=np.cov(np.vstack([clip - clip.mean(axis=0) for clip in levels]).T) + 0.1 * ridge,
)
print(f"Fitted on {len(levels)} wideband clips of {len(clips)}")
