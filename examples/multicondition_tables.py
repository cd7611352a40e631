"""No, partial and full multicondition training, on noisy and enhanced two-microphone speech."""

import pandas as pd
from _verification_data import command_line, split_corpus, trials, under
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import Bunch

from sklspk import (
    Audio,
    CosineScorer,
    IVectorExtractor,
    MFCCFeaturizer,
    MultichannelEnhancer,
    MulticonditionClassifier,
    NoiseAugmenter,
    PLDAScorer,
    RIRReverberator,
)
from sklspk.acoustics import simulate_rir
from sklspk.metrics import equal_error_rate, min_dcf

args = command_line(__doc__, "multicondition.png")
background, clean_enrollment, clean_test = split_corpus(args.folder)


def living_room(source):
    return simulate_rir((5, 4, 2.6), source, [(2.4, 1, 1.2), (2.6, 1, 1.2)], rt60=0.3)


room = RIRReverberator(living_room((2.5, 3, 1.2)), when="always")
corners = [living_room(place) for place in [(0.6, 1.4, 1), (4.4, 0.7, 1.5), (4.3, 2.6, 0.7)]]


def noisy(seed, context=0.0):
    noises = ["babble", "pink", "melody"]
    placing = {"n_sources": 2, "rir": corners, "context": context, "when": "always"}
    return make_pipeline(room, NoiseAugmenter(noises, (-6, 18), **placing, random_state=seed))


enhancer = MultichannelEnhancer(context=1).fit(under(room, background).data)


def enhanced(rows):
    """Decoded now, since every system below hears them."""
    clips = enhancer.transform(under(noisy(1, context=1), rows).data)
    return Bunch(data=[Audio(a.samples, a.sample_rate) for a in clips], target=rows.target)


enrollments = {"noisy": under(noisy(1), clean_enrollment), "enhanced": enhanced(clean_enrollment)}
tests = {"noisy": under(noisy(1), clean_test), "enhanced": enhanced(clean_test)}
trainings = {("none", "clean"): None} | {
    (kind, name): (condition, first_step)
    for kind, first_step in [("partial", "scorer"), ("full", None)]
    for name, condition in [("reverberated", room), ("noisy", noisy(0))]
}

results = {}
for training, copies in trainings.items():
    for scoring, scorer in [("LDA", CosineScorer()), ("PLDA", PLDAScorer())]:
        steps = [("mfcc", MFCCFeaturizer()), ("ivector", IVectorExtractor()), ("scorer", scorer)]
        model = clone(Pipeline(steps))
        if copies:
            fixed_size = {"n_copies": 1, "keep_clean": False, "corrupt_enrollment": False}
            model = MulticonditionClassifier(
                model, copies[0], from_step=copies[1], **fixed_size, random_state=0
            )
        model.fit(background.data, background.target)
        for test in tests:
            for enrolled, rows in [("matched", enrollments[test]), ("clean", clean_enrollment)]:
                scored = trials(model, rows, tests[test])
                row = results.setdefault(enrolled, {}).setdefault(training, {})
                row[test, scoring, "EER"] = 100 * equal_error_rate(*scored)
                row[test, scoring, "mDCF"] = min_dcf(*scored, c_miss=10, normalize=False)

tables = {name: pd.DataFrame(rows).T.sort_index(axis=1) for name, rows in results.items()}
for name, table in tables.items():
    print(f"With {name} enrollment\n{table.round(3).to_string()}\n")
errors = tables["matched"].xs("EER", axis=1, level=2).xs("PLDA", axis=1, level=1)
ax = errors.set_axis(errors.index.map(", ".join)).plot.barh(
    xlabel="EER (%), PLDA, matched enrollment"
)
ax.figure.savefig(args.plot, bbox_inches="tight")
print(f"Saved {args.plot}")
