"""The union-model paper's two melody tables and its rejection figure, on any corpus."""

import argparse

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

from sklspk import (
    GMMClassifier,
    MFCCFeaturizer,
    NoiseAugmenter,
    SubbandFeaturizer,
    UnionGMMClassifier,
)
from sklspk.datasets import load_folder, make_speakers
from sklspk.plot import RejectionDisplay, StreamReliabilityDisplay

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", nargs="?", help="speaker/file or speaker/session/file recordings")
parser.add_argument("--melodies", nargs=2, metavar="FILE", help="two ring tunes; else synthetic")
parser.add_argument("--plot", default="rejection.png", help="where to save the plot")
args = parser.parse_args()

speech = load_folder(args.folder) if args.folder else make_speakers(30, 10, n_sessions=1)
X_train, X_test, y_train, y_test = train_test_split(
    speech.data, speech.target, test_size=0.3, stratify=speech.target, random_state=0
)
models = {
    "Baseline": make_pipeline(MFCCFeaturizer(12), GMMClassifier(32)),
    "Paper's union": make_pipeline(
        SubbandFeaturizer(6, denoise=False, keep_level=True, window=0.02, taper="hamming"),
        UnionGMMClassifier(
            32,
            mixture="per_stream",
            max_corrupted=1.0,
            stream_floor=0,
            frame_floor=0,
            variance_ceiling=None,
            relevance=0,
        ),
    ),
    "Default union": make_pipeline(SubbandFeaturizer(), UnionGMMClassifier()),
}
for name, model in models.items():
    print(f"{name}, clean: {100 * model.fit(X_train, y_train).score(X_test, y_test):.1f} %")

figure, axes = plt.subplots(1, 3, figsize=(14, 4), layout="constrained")
for number, melody in enumerate(args.melodies or ["melody", "melody"]):
    noisy = {
        snr: NoiseAugmenter(melody, snr, random_state=number).corrupt(X_test)
        for snr in (20, 15, 10, 5, 0)
    }
    table = pd.DataFrame(
        {
            name: {snr: 100 * model.score(X, y_test) for snr, X in noisy.items()}
            for name, model in models.items()
        }
    )
    print(f"\nMelody {number + 1}: accuracy (%)\n{table.rename_axis('SNR (dB)').round(1)}")
    for snr, X in noisy.items():
        RejectionDisplay.from_estimator(
            models["Paper's union"], X, y_test, name=f"{snr} dB", ax=axes[number]
        )
    axes[number].set(title=f"Paper's union, melody {number + 1}", xlim=(0, 50))
StreamReliabilityDisplay.from_estimator(models["Default union"], noisy[0][0], ax=axes[2])
axes[2].set_title("Default union, one clip at 0 dB")
figure.savefig(args.plot, dpi=100)
print(f"\nSaved {args.plot}")
