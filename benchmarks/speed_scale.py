"""Memory and time of large jobs, each in a process of its own. Linux only."""

import multiprocessing
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import soundfile
from protocols import load_protocol
from sklearn.pipeline import make_pipeline
from timing import speech_clips

import sklspk


def _measured(work, *arguments) -> str:
    peak = [0]

    def watch() -> None:
        while True:
            private = Path("/proc/self/status").read_text().split("RssAnon:")[1].split()[0]
            peak[0] = max(peak[0], int(private))
            time.sleep(0.005)

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    work(*arguments)
    return f"{time.perf_counter() - start:.1f} s, {peak[0] / 1e3:.0f} MB of private memory"


def _in_new_process(work, *arguments) -> str:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_measured, (work, *arguments))


def _featurize(name: str, path: str) -> None:
    getattr(sklspk, name)().fit_transform([path])


def two_hours() -> None:
    speech = np.concatenate([clip.samples for clip in speech_clips()[:600]])
    with tempfile.TemporaryDirectory() as folder:
        with soundfile.SoundFile(path := f"{folder}/long.wav", "w", 16000, 1) as file:
            for _ in range(4):
                file.write(speech)
        for name in (
            "MFCCFeaturizer",
            "SubbandFeaturizer",
            "PitchVoicing",
            "FrameUnion",
            "WaveletJFK",
        ):
            print(f"{name} on two hours: {_in_new_process(_featurize, name, path)}", flush=True)


def _train(n_copies: int) -> None:
    background = load_protocol("verify")["background"]
    with tempfile.TemporaryDirectory() as folder:
        front = sklspk.MFCCFeaturizer(cache_dir=folder, n_jobs=2), sklspk.IVectorExtractor(n_jobs=2)
        model = make_pipeline(*front, sklspk.PLDAScorer())
        copies = sklspk.MulticonditionClassifier(
            model, sklspk.NoiseAugmenter("white"), n_copies, False
        )
        copies.fit(background.data, background.target)


def forty_hours() -> None:
    for n_copies in (1, 10):
        print(f"I-vectors on {4 * n_copies} hours: {_in_new_process(_train, n_copies)}", flush=True)
