"""Rooms and microphone pairs: their harm, and what undoes it."""

import numpy as np
import pandas as pd
from accuracy_verification import eer, ivectors, trained_gallery
from protocols import DATA, decoded, load_protocol, two_microphones, verification_protocol
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

from sklspk import (
    GMMUBMVerifier,
    MFCCFeaturizer,
    MultichannelEnhancer,
    MulticonditionClassifier,
    RIRReverberator,
    enroll,
)
from sklspk.model_selection import DegradationRegressor, robustness_curve

FRONT = DATA / "rir/azimuths/az000.flac"


def si_sdr(estimate: np.ndarray, reference: np.ndarray) -> float:
    target = reference * (estimate @ reference) / (reference @ reference)
    return 10 * np.log10(np.sum(target**2) / np.sum((estimate - target) ** 2))


def separation() -> pd.DataFrame:
    """SI-SDR gain in dB on 40 two-microphone mixtures at 0 dB."""
    protocol = load_protocol("identify-short")
    clips, training = protocol["test"].data[::10], protocol["train"].data
    references = [row.samples[:, 0] for row in RIRReverberator(FRONT).corrupt(clips)]
    mixtures = decoded(two_microphones("test", 0).fit_transform(clips))
    in_room = RIRReverberator(FRONT).corrupt(training)
    elsewhere = RIRReverberator(DATA / "rir/azimuths/az045.flac").corrupt(training)
    enhancers = {
        "speech learned in the room": MultichannelEnhancer(2).fit(in_room),
        "the same, context=None": MultichannelEnhancer().fit(in_room),
        "speech learned 45 degrees away": MultichannelEnhancer(2).fit(elsewhere),
        "speech learned dry, in mono": MultichannelEnhancer(2).fit(training),
    }
    speech, rows = slice(32000, -32000), {}
    for name, enhancer in enhancers.items():
        gains = [
            si_sdr(after.samples[speech], clean) - si_sdr(before.samples[speech, 0], clean)
            for before, after, clean in zip(
                mixtures, enhancer.transform(mixtures), references, strict=True
            )
        ]
        rows[name] = {"mean": np.mean(gains), "worst": np.min(gains)}
    return pd.DataFrame(rows).T


def enhancement() -> pd.DataFrame:
    """EER in % of i-vectors with PLDA in the two-microphone scene at -6 to 18 dB, and clean."""
    background, enrollment, test = verification_protocol()

    def scene_eer(model, context: float) -> float:
        heard = two_microphones("test", (-6, 18), context).fit_transform
        return eer(enroll(model, heard(enrollment.data), enrollment.target), heard(test.data))

    def trained(model):
        return clone(model).fit(background.data, background.target)

    def enhanced(recognizer):
        return trained(make_pipeline(RIRReverberator(FRONT), MultichannelEnhancer(2), recognizer))

    noisy = two_microphones("train", (-6, 18), 0)
    multicondition = MulticonditionClassifier(
        ivectors(), noisy, 2, corrupt_enrollment=False, random_state=0
    )
    enhancer = MultichannelEnhancer(2).fit(RIRReverberator(FRONT).corrupt(background.data))
    cleaned = make_pipeline(two_microphones("train", (-6, 18)), FrozenEstimator(enhancer))
    matched = clone(multicondition).set_params(conditions=cleaned, n_copies=1)
    with_enhancer = make_pipeline(MultichannelEnhancer(), ivectors())
    errors = {
        "scene: full multicondition training": scene_eer(trained(multicondition), 0),
        "scene: trained in the room, enhanced": scene_eer(enhanced(ivectors()), 2),
        "scene: full multicondition training, enhanced": scene_eer(enhanced(multicondition), 2),
        "scene: the same, with the training copies enhanced too": scene_eer(
            make_pipeline(enhancer, trained(matched)), 2
        ),
        "clean": eer(trained_gallery(ivectors())),
        "clean: enhanced": eer(trained_gallery(with_enhancer)),
    }
    return pd.Series(errors).to_frame("EER")


def simulated_rooms() -> pd.DataFrame:
    """EER in % of i-vectors with PLDA in the measured rooms of rir/test, by training."""
    heard = RIRReverberator(DATA / "rir/test", channel=0, random_state=0)
    test = decoded(heard.corrupt(verification_protocol()[2].data))
    rooms = {
        "measured": RIRReverberator(DATA / "rir/train", channel=0),
        "simulated": RIRReverberator(),
    }
    models = {"clean": ivectors()} | {
        name: MulticonditionClassifier(ivectors(), room, 2, random_state=0)
        for name, room in rooms.items()
    }
    errors = pd.Series({name: eer(trained_gallery(model), test) for name, model in models.items()})
    won = errors["clean"] - errors
    return pd.DataFrame(
        {"EER": errors, "% of the measured rooms' gain": 100 * won / won["measured"]}
    )


def degradation() -> pd.DataFrame:
    """Each room left out of DegradationRegressor: error in points, % inside the interval."""
    train, test = (load_protocol("identify-short")[role] for role in ("train", "test"))
    X, y = decoded([*train.data, *test.data]), np.r_[train.target, test.target]
    grid = {
        "room": [(3, 4, 2.5), (5, 4, 2.5), (8, 6, 3)],
        "rt60": [0.1, 0.5, 1, 2],
        "distance": [0.5, 1, 2],
    }
    model = make_pipeline(MFCCFeaturizer(n_jobs=-1), GMMUBMVerifier(128, n_jobs=-1))
    split = [np.split(np.arange(len(y)), [len(train.data)])]
    table, rows = robustness_curve(model, X, y, RIRReverberator(), param_grid=grid, cv=split), {}
    for room, unseen in table.groupby("room"):
        regressor = DegradationRegressor().fit(table.drop(unseen.index))
        rows[str(room)] = {
            "mean error": 100 * np.abs(regressor.predict(unseen) - unseen["score"]).mean(),
            "inside": 100 * unseen["score"].between(*regressor.predict_interval(unseen).T).mean(),
        }
    return pd.DataFrame(rows).T
