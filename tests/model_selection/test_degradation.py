import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.model_selection import ParameterGrid

from sklspk.model_selection import DegradationRegressor


@pytest.mark.parametrize("sign", [1, -1])
def test_an_unseen_room_is_predicted_within_its_interval(rng, sign):
    grid = {
        "room": [(3, 4, 2.5), (5, 4, 3), (9, 6, 3)],
        "rt60": [0.2, 0.5, 1, 2],
        "distance": [1, 2],
        "snr_db": [0, 20],
    }
    table = pd.DataFrame(ParameterGrid(grid))
    truth = expit(
        np.log(table["room"].map(np.prod) / table["rt60"] ** 2 / table["distance"] / 99)
        + table["snr_db"] / 15
    )
    table = table.add_prefix("step__").assign(score=sign * rng.binomial(400, truth) / 400)
    unseen = table["step__room"] == (5, 4, 3)
    model = DegradationRegressor().fit(table[~unseen])
    assert np.abs(model.predict(table[unseen]) - sign * truth[unseen]).mean() < 0.02
    assert table["score"][unseen].between(*model.predict_interval(table[unseen]).T).mean() > 0.7
    with pytest.raises(ValueError, match="snr_db"):
        model.predict([{"rt60": 1, "volume": 50, "distance": 1}])
