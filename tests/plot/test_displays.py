import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

from sklspk import (
    GMMUBMVerifier,
    MFCCFeaturizer,
    MulticonditionClassifier,
    NoiseAugmenter,
    as_audio,
)
from sklspk.model_selection import make_verification_scorer, robustness_curve
from sklspk.plot import RejectionDisplay, RobustnessDisplay, StreamReliabilityDisplay


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def model(speech):
    return MulticonditionClassifier(n_copies=1).fit(speech.data[:18], speech.target[:18])


def test_robustness_draws_fold_means_and_a_clean_level():
    table = pd.DataFrame(
        [(f, "hum", snr, snr / 20 + f / 10) for f in (0, 1) for snr in (10, 0)]
        + [(0, "clean", None, 0.9)],
        columns=["fold", "condition", "snr_db", "score"],
    )
    hum, clean = RobustnessDisplay(table).plot().lines_
    np.testing.assert_allclose(hum.get_xydata(), [[0, 0.05], [10, 0.55]])
    assert (hum.get_label(), clean.get_label(), clean.get_ydata()[0]) == ("hum", "clean", 0.9)


def test_robustness_from_an_estimator(model, speech):
    display = RobustnessDisplay.from_estimator(
        model,
        speech.data[:18],
        speech.target[:18],
        NoiseAugmenter(),
        param_grid={"snr_db": [0, 9]},
        cv=2,
    )
    assert display.ax_.get_xlabel() == "SNR (dB)"
    assert list(display.lines_[0].get_xdata()) == [0, 9]


@pytest.mark.filterwarnings("ignore:.*knows no sessions")
def test_robustness_draws_an_error_upright_and_shows_the_notes_once(speech):
    table = robustness_curve(
        make_pipeline(MFCCFeaturizer(), GMMUBMVerifier(4)),
        as_audio([row.samples for row in speech.data], 16000),
        speech.target,
        NoiseAugmenter("white"),
        param_grid={"snr_db": [-10]},
        scoring=make_verification_scorer(),
    )
    assert table["score"].mean() < -0.1
    display = RobustnessDisplay(table).plot()
    assert display.ax_.get_ylabel() == "EER"
    assert display.lines_[0].get_ydata()[0] == pytest.approx(-table["score"].mean())
    note = RobustnessDisplay(table).plot(display.ax_).note_
    assert note is display.note_
    assert note.get_text().count("no sessions") == 1
    display.figure_.canvas.draw()
    assert display.figure_.bbox.contains(*note.get_window_extent().p0)
    table.attrs.clear()
    bare = RobustnessDisplay(table).plot()
    assert (bare.ax_.get_ylabel(), bare.note_) == ("Error", None)


def test_rejection_starts_at_the_accuracy(model, speech):
    line = RejectionDisplay.from_estimator(model, speech.data, speech.target).line_
    np.testing.assert_allclose(
        line.get_xydata()[0], [0, 100 * model.score(speech.data, speech.target)]
    )


def test_reliability_reaches_through_wrappers(model, speech):
    image = StreamReliabilityDisplay.from_estimator(model, speech.data[0]).image_
    assert image.get_array().shape == (24, 151)
