"""The JFK paper's comparison: trained clean, and tested in car, traffic and babble noise."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from _verification_data import command_line
from scipy.signal import lfilter
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from sklspk import Audio, GMMClassifier, MFCCFeaturizer, NoiseAugmenter, WaveletJFK
from sklspk.base import BaseFeaturizer
from sklspk.datasets import load_folder, make_speakers
from sklspk.features import gabor_bands
from sklspk.model_selection import robustness_curve
from sklspk.plot import JFKDisplay, RobustnessDisplay


class GaborFrames(BaseFeaturizer):
    """Log energies of the JFK's own filters, every 20 ms."""

    def _featurize(self, samples, sample_rate):
        size = sample_rate // 50
        bands = np.array([*gabor_bands(samples, sample_rate, 24)])[:, : len(samples) // size * size]
        levels = np.log(np.square(bands).reshape(24, -1, size).mean(axis=2).T + 1e-12)
        return levels - levels.mean()


args = command_line(__doc__, "jfk.png")
speech = load_folder(args.folder) if args.folder else make_speakers(10, 30, n_sessions=1)

white, seconds = np.random.default_rng(0).normal(0, 0.01, 480_000), np.arange(480_000) / 16000
car = Audio(lfilter([1], [1, -0.98], white), 16000)
passing_cars = Audio(lfilter([1], [1, -0.9], white) * (1.2 + np.sin(1.3 * seconds)), 16000)
sources = {"car": car, "traffic": passing_cars, "babble": "babble"}
noises = [(name, NoiseAugmenter(noise, snr_mode="segmental")) for name, noise in sources.items()]

curves = WaveletJFK(output="curves")
models = {
    "MFCC-GMM": make_pipeline(MFCCFeaturizer(12), GMMClassifier(64)),
    "Gabor-GMM": make_pipeline(GaborFrames(), GMMClassifier(64)),
    "JFK, Euclidean": make_pipeline(curves, NearestCentroid()),
    "JFK, linear SVM": make_pipeline(curves, StandardScaler(), SVC(kernel="linear")),
    "JFK levels, LDA": make_pipeline(
        WaveletJFK(), LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
    ),
}
plan = {
    "param_grid": {"snr_db": [10, 5, 0]},
    "cv": StratifiedShuffleSplit(1, test_size=0.2, random_state=0),
}
results = pd.concat(
    robustness_curve(model, speech.data, speech.target, noises, **plan).assign(model=name)
    for name, model in models.items()
)
table = results.pivot_table("score", "model", ["condition", "snr_db"], sort=False)
print(f"Accuracy (%)\n{(100 * table).round().to_string()}")

figure, axes = plt.subplots(1, 4, figsize=(16, 4), layout="constrained")
for ax, name in zip(axes, sources, strict=False):
    RobustnessDisplay(results[results["condition"] == name]).plot(ax).ax_.set(
        title=name, ylim=(0, 1.03)
    )
babble = NoiseAugmenter("babble", noise_percent=100, random_state=0).corrupt(speech.data[:1])[0]
JFKDisplay.from_audio(speech.data[0], babble, band=5, ax=axes[3])
figure.savefig(args.plot, dpi=100)
print(f"Saved {args.plot}")
