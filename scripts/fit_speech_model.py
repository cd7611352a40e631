"""Fits sklspk/speech/speech_model.npz: a small network that tells speech from other sounds.

The shipped numbers come from the benchmark's background speakers (LibriSpeech, V. Panayotov,
CC BY 4.0), its training noises and music, and synthetic voices and noises. A clip's label is the
folder that it came from.
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from sklspk import Audio, NoiseAugmenter, RandomEqualizer, RIRReverberator, TelephoneChannel
from sklspk.audio import resample
from sklspk.datasets import load_manifest, make_speakers
from sklspk.speech import speech_cues, speech_samples
from sklspk.trials import spread_sample

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the benchmark folder")
data, rng = parser.parse_args().data, np.random.default_rng(0)
corpus = load_manifest(data / "verify.csv")
background = (corpus.frame["role"] == "background").to_numpy()
real = corpus.data[background][spread_sample(corpus.target[background], 1400)]
speech = [Audio(row.samples, 16000) for row in (*real, *make_speakers(40, 5, duration=4).data)]
noises = sorted(folder for folder in (data / "noise/train").iterdir() if folder.name != "babble")


def noise_alone(source, count):
    alone = NoiseAugmenter(source, noise_percent=100, random_state=0).corrupt(
        np.resize(speech, count)
    )
    # There are few recordings, so each excerpt is played at a speed of its own.
    speeds = 100 * rng.integers(110, 230, count)
    return [
        Audio(resample(row.samples, speed, 16000), 16000)
        for row, speed in zip(alone, speeds.tolist(), strict=True)
    ]


def cues(rows, *stages):
    for stage in stages:
        rows = stage.set_params(random_state=int(rng.integers(2**31))).corrupt(rows)
    clips = (speech_samples(row)[: int(16000 * 0.7 * 7 ** rng.random())] for row in rows)
    return [speech_cues(clip) for clip in clips if len(clip) > 4000]


def in_channels(rows):
    channels = [
        RandomEqualizer(),
        RIRReverberator(rt60=(0.1, 0.7)),
        TelephoneChannel(["alaw", "gsm"]),
    ]
    return [row for i, stage in enumerate(channels) for row in cues(rows[i::3], stage)] + cues(rows)


other = [
    row for folder in noises for row in noise_alone(folder, 1800 if folder.name == "music" else 300)
]
other += noise_alone(["white", "pink", "brown", "tonal"], 200)
noisy = NoiseAugmenter([data / "noise/train", "white", "pink", "brown"], (0, 20))
speaking = in_channels(speech) + cues(speech, noisy) + cues(speech[::2], RIRReverberator(), noisy)
X = np.array(speaking + in_channels(other))
y = np.arange(len(X)) < len(speaking)
scaler = StandardScaler().fit(X)
network = MLPClassifier(24, "tanh", alpha=0.03, max_iter=500, random_state=0)
network.fit(scaler.transform(X), y)
hidden = network.coefs_[0] / scaler.scale_[:, None]
np.savez(
    Path(__file__).parents[1] / "sklspk/speech/speech_model.npz",
    hidden=hidden,
    hidden_bias=network.intercepts_[0] - scaler.mean_ @ hidden,
    output=network.coefs_[1],
    output_bias=network.intercepts_[1],
)
print(f"Training accuracy: {network.score(scaler.transform(X), y):.1%}")
