"""GMM-UBM against the Bayesian network, when training and test come through other channels."""

import pandas as pd
from _verification_data import command_line, split_corpus, trials, under
from sklearn.pipeline import make_pipeline

from sklspk import (
    BayesNetVerifier,
    FrameUnion,
    GMMUBMVerifier,
    MFCCFeaturizer,
    RIRReverberator,
    TelephoneChannel,
)
from sklspk.metrics import equal_error_rate

args = command_line(__doc__, "channels.png")
background, enrollment, test = split_corpus(args.folder)
channels = {
    "telephone": TelephoneChannel("alaw", when="always"),
    "GSM": TelephoneChannel("gsm", when="always"),
    "room": RIRReverberator(rt60=0.4, distance=1, when="always", random_state=0),
}
models = {
    "GMM-UBM": make_pipeline(MFCCFeaturizer(sample_rate=8000), GMMUBMVerifier()),
    "network": make_pipeline(FrameUnion(sample_rate=8000), BayesNetVerifier()),
}

errors = {name: {} for name in models}
for trained_on in ("telephone", "room"):
    training, enrolled = (under(channels[trained_on], rows) for rows in (background, enrollment))
    for name, model in models.items():
        model.fit(training.data, training.target)
        for tested_on, channel in channels.items():
            scored = trials(model, enrolled, under(channel, test))
            errors[name][f"{trained_on} → {tested_on}"] = 100 * equal_error_rate(*scored)

table = pd.DataFrame(errors).rename_axis("training → test")
print(f"EER (%)\n{table.round(1)}")
table.plot.barh(xlabel="EER (%)").figure.savefig(args.plot, bbox_inches="tight")
print(f"Saved {args.plot}")
