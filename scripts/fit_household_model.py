"""Fits sklspk/wrappers/household_model.npz: OpenSetClassifier's model for small galleries.

The shipped numbers come from the background speakers of the verification protocol, which is cut
from LibriSpeech (V. Panayotov, CC BY 4.0). They describe all of them together, and no one person.
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.pipeline import make_pipeline

from sklspk import GMMUBMVerifier, MFCCFeaturizer, OpenSetClassifier
from sklspk.datasets import load_manifest, make_speakers

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("manifest", help="whose rows with the role 'background' are used")
corpus = load_manifest(parser.parse_args().manifest)
background = (corpus.frame["role"] == "background").to_numpy()

verifier = make_pipeline(MFCCFeaturizer(n_jobs=-1), GMMUBMVerifier(256, n_jobs=-1))
X, y = corpus.data[background], corpus.target[background]
tuning = OpenSetClassifier(verifier).fit(X, y).tuning_
# The model should know synthetic voices too, as the examples use them. They are no fair strangers.
voices = make_speakers(120, 3, duration=4, random_state=2**20)
model = verifier.fit(np.r_[X, voices.data], np.r_[y, voices.target])[-1]
centre, log_spread, tail = tuning["unheard"]
np.savez_compressed(
    Path(__file__).parents[1] / "sklspk/wrappers/household_model.npz",
    **{name: np.float32(array) for name, array in model.ubm_.mixture_._asdict().items()},
    nuisance=np.float16(model.nuisance_),
    range=tuning["range"],
    centre=centre,
    log_spread=log_spread,
    tail=tail,
)
