import numpy as np
import pandas as pd
import pytest
import soundfile
from sklearn.pipeline import make_pipeline

from sklspk import (
    Audio,
    GMMClassifier,
    MFCCFeaturizer,
    NoiseAugmenter,
    SubbandFeaturizer,
    UnionGMMClassifier,
    as_audio,
)

BAD_CLIPS = {
    "empty": np.zeros(0),
    "silent": np.zeros(8000),
    "too short": np.linspace(-0.1, 0.1, 20),
    "NaN": np.r_[np.linspace(-0.1, 0.1, 8000), np.nan],
    "32768": np.linspace(-9000, 9000, 8000),
    "unreadable": None,
}


@pytest.mark.parametrize("first", ["passthrough", NoiseAugmenter()])
@pytest.mark.parametrize("cause", BAD_CLIPS)
def test_errors_name_row_file_stage_and_cause(speech, tmp_path, cause, first):
    path = tmp_path / "bad.wav"
    if cause == "unreadable":
        path.write_text("hello")
    else:
        soundfile.write(path, BAD_CLIPS[cause], 16000, "FLOAT")
    model = make_pipeline(first, MFCCFeaturizer(n_jobs=2), GMMClassifier())
    with pytest.raises(ValueError, match=rf"MFCCFeaturizer, row 2 \(.*bad\.wav\).*{cause}"):
        model.fit([*speech.data[:2], path], [0, 1, 1])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ("a.wav", r"\['a.wav'\]"),
        ([np.zeros(100), np.zeros(200)], "as_audio"),
        (np.zeros((3, 100)), "as_audio"),
        ([np.zeros((100, 20))], "got frames"),
        (["a.wav", None], "row 1"),
        ([], "no rows"),
        (pd.DataFrame({"path": ["a.wav"], "speaker": ["x"]}), "one column"),
    ],
)
def test_wrong_kinds_are_refused_with_the_right_call(X, message):
    with pytest.raises(ValueError, match=message):
        MFCCFeaturizer().fit(X)


def test_a_missing_featurizer_is_named(speech):
    with pytest.raises(ValueError, match=r"got audio.*featurizer"):
        GMMClassifier().fit(speech.data, speech.target)


@pytest.mark.parametrize("y", [["a", None], ["a", 1], [1.0, np.nan], ["a", np.nan]])
def test_missing_labels_are_named_by_row(subbands, y):
    with pytest.raises(ValueError, match="row 1"):
        GMMClassifier().fit(subbands[:2], y)


def test_untidy_but_valid_input_just_works(speech):
    def untidy(number, audio):
        x = audio.samples
        return [
            as_audio([(x * 32767).astype("int16")], 16000)[0],
            Audio(np.column_stack([x, -x]), 16000),
            Audio(np.repeat(x, 2), 32000),
        ][number % 3]

    rows = [untidy(number, audio) for number, audio in enumerate(speech.data[:18])]
    table = pd.DataFrame({"audio": rows, "who": [7] * 9 + [3] * 9}, index=range(50, 32, -1))
    model = make_pipeline(SubbandFeaturizer(), UnionGMMClassifier())
    model.fit(table["audio"], table["who"])
    assert model.predict(table[["audio"]]).tolist() == table["who"].tolist()
    assert model.decision_function(table["audio"]).shape == (18,)
