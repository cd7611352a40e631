"""How rooms and noise harm a GMM-UBM, and a prediction for a room that was not tried."""

import matplotlib.pyplot as plt
from _verification_data import command_line
from sklearn.pipeline import make_pipeline

from sklspk import GMMUBMVerifier, MFCCFeaturizer, NoiseAugmenter, RIRReverberator
from sklspk.datasets import load_folder, make_speakers
from sklspk.model_selection import DegradationRegressor, robustness_curve
from sklspk.plot import RobustnessDisplay

args = command_line(__doc__, "rooms.png")
speech = load_folder(args.folder) if args.folder else make_speakers(19, 12)
model = make_pipeline(MFCCFeaturizer(13, normalize="meanvar"), GMMUBMVerifier())


def study(conditions, **grid):
    return robustness_curve(model, speech.data, speech.target, conditions, param_grid=grid, cv=3)


sizes = [(3, 4, 2.5), (4, 4, 2.5), (5, 4, 2.5)]
rooms = study(RIRReverberator(), room=sizes, rt60=[0.1, 0.5, 1, 1.5, 2], distance=[1, 1.5, 2])
print(100 * rooms.pivot_table("score", ["room", "distance"], "rt60").round(3), end="\n\n")
colours = [(name, NoiseAugmenter(name)) for name in ("white", "pink", "tonal")]
noises = study(colours, noise_percent=list(range(0, 101, 10)))
print(100 * noises.pivot_table("score", "condition", "noise_percent").round(3), end="\n\n")

untried = [{"room": (4.5, 4, 2.5), "rt60": 0.7, "distance": 1.2}]
regressor = DegradationRegressor().fit(rooms)
(low, high), expected = regressor.predict_interval(untried)[0], regressor.predict(untried)[0]
print(f"{untried[0]}: accuracy {expected:.0%}, likely {low:.0%} to {high:.0%}")

figure, axes = plt.subplots(1, 4, figsize=(14, 3.6), sharey=True, layout="constrained")
for ax, (size, table) in zip(axes, rooms.groupby("room"), strict=False):
    RobustnessDisplay(table, x="rt60").plot(ax).ax_.set_title(f"Room of {size} m")
RobustnessDisplay(noises).plot(axes[3]).ax_.set_title("Noise")
figure.savefig(args.plot, dpi=100)
print(f"Saved {args.plot}")
