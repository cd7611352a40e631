"""What the verification examples share: their corpus, its split, and error rates."""

import argparse

import numpy as np
from sklearn.utils import Bunch

from sklspk import enroll, score_speakers
from sklspk.datasets import load_folder, make_speakers


def command_line(description, plot):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", nargs="?", help="speaker/session/file recordings")
    parser.add_argument("--plot", default=plot, help="where to save the plot")
    return parser.parse_args()


def split_corpus(folder, n_speakers=45):
    """Background speakers; and of every third speaker, one session to enroll and others to test."""
    speech = load_folder(folder) if folder else make_speakers(n_speakers, 9)
    sessions = speech.frame.groupby("speaker")["session"]
    counts = sessions.nunique()
    if (counts > 1).sum() < 6:
        raise SystemExit("This example needs six or more speakers with several sessions each.")
    new = np.isin(speech.target, counts.index[counts > 1][::3].tolist())
    first = (speech.frame["session"] == sessions.transform("first")).to_numpy()
    masks = ~new, new & first, new & ~first
    return [Bunch(data=speech.data[mask], target=speech.target[mask]) for mask in masks]


def under(condition, rows):
    """The rows under a condition whose stages all have when="always"."""
    return Bunch(data=condition.fit_transform(rows.data), target=rows.target)


def trials(model, enrollment, test):
    """Labels and scores of every enrolled speaker against every test row."""
    gallery = enroll(model, enrollment.data, enrollment.target)
    return test.target[:, None] == gallery.classes_, score_speakers(gallery, test.data)
