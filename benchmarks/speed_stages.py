"""Every stage through each way of calling it, beside the bare FFTs or products that it needs."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from protocols import DATA, decoded, load_protocol
from scipy import fft
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from timing import best_time

import sklspk
from sklspk import Audio

N_CLIPS = 1500  # of 2.4 s: an hour
CLIP_SAMPLES = 38_400


def once(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def an_hour() -> tuple[list[Audio], np.ndarray]:
    train = load_protocol("identify-long")["train"]
    rows = np.resize(np.random.default_rng(0).permutation(len(train.data)), N_CLIPS)
    return decoded(train.data[rows]), train.target[rows]


def bare_ffts(count: int, size: int) -> float:
    """Seconds for ``count`` transforms for each clip of the hour."""
    frames = np.ones((count, size), np.float32)
    return N_CLIPS * best_time(lambda: fft.rfft(frames), 20)


def bare_product(rows: int, inner: int, columns: int) -> float:
    """Seconds for one such product for each clip of the hour."""
    left, right = np.ones((rows, inner), np.float32), np.ones((inner, columns), np.float32)
    return N_CLIPS * best_time(lambda: left @ right, 20)


def run(stage, X) -> None:
    rows = stage.corrupt(X) if hasattr(stage, "corrupt") else stage.transform(X)
    if isinstance(rows[0], Audio):
        sum(len(row.samples) for row in rows)


def audio_stages() -> None:
    clips, _ = an_hour()
    convolution = 3 * bare_ffts(1, 48_000)
    stages = {
        "MFCCFeaturizer": (sklspk.MFCCFeaturizer(), bare_ffts(241, 320)),
        "LogMelFeaturizer": (sklspk.LogMelFeaturizer(), bare_ffts(241, 400)),
        "SubbandFeaturizer": (sklspk.SubbandFeaturizer(), bare_ffts(241, 640)),
        "PitchVoicing": (sklspk.PitchVoicing(), 2 * bare_ffts(241, 256)),
        "FrameUnion": (sklspk.FrameUnion(), bare_ffts(241, 320) + 2 * bare_ffts(241, 256)),
        "WaveletJFK": (sklspk.WaveletJFK(), bare_ffts(27, CLIP_SAMPLES // 3)),
        "NoiseAugmenter, pink": (sklspk.NoiseAugmenter(), bare_ffts(1, CLIP_SAMPLES)),
        "NoiseAugmenter, files": (sklspk.NoiseAugmenter(DATA / "noise/train"), np.nan),
        "RIRReverberator, simulated": (sklspk.RIRReverberator(), convolution),
        "RIRReverberator, files": (
            sklspk.RIRReverberator(DATA / "rir/train", channel=0),
            convolution,
        ),
        "RandomEqualizer": (sklspk.RandomEqualizer(), 2 * bare_ffts(23, 2048)),
        "TelephoneChannel": (sklspk.TelephoneChannel(), np.nan),
        "SilenceRemover": (sklspk.SilenceRemover(), np.nan),
        "MultichannelEnhancer": (
            sklspk.MultichannelEnhancer(enough_snr_db=200),
            2 * bare_ffts(41, 4096),
        ),
    }
    with tempfile.TemporaryDirectory() as folder:
        *files, long_file = (Path(folder, f"{row}.wav") for row in range(N_CLIPS + 1))
        joined = Audio(np.concatenate([clip.samples for clip in clips]), 16000)
        for audio, path in zip([*clips, joined], [*files, long_file], strict=True):
            Audio(audio.samples / 2, 16000).write(path, subtype="PCM_16")
        inputs = {"arrays": clips, "files": files, "one array": [joined], "one file": [long_file]}
        rows = {
            "decoding": {
                k: once(lambda X=X: [Audio.from_file(p).samples.size for p in X])
                for k, X in inputs.items()
                if "file" in k
            }
        }
        for name, (stage, bare) in stages.items():
            second = [clips[0].segment(0, 1)]
            stage.fit(clips[:50])
            rows[name] = {
                "1 s clip, ms": 1e3 * best_time(lambda s=stage, X=second: run(s, X)),
                "bare": bare,
            }
            rows[name] |= {k: once(lambda s=stage, X=X: run(s, X)) for k, X in inputs.items()}
    table = pd.DataFrame(rows).T[["1 s clip, ms", *inputs, "bare"]]
    print(f"Seconds for an hour of audio\n{table.round(2).to_string(na_rep='')}", flush=True)


def _paths(front, model, clips: list[Audio], y: np.ndarray) -> dict[str, float]:
    """A model alone on its features, in a Pipeline on audio, and in a search beside plain fits."""
    pipeline, second = clone(make_pipeline(*front, model)), [clips[0].segment(0, 1)]
    clone(pipeline).fit(clips[::3], y[::3]).predict(second)  # compiles
    X = clone(pipeline[:-1]).fit_transform(clips, y) if front else clips
    cv = list(StratifiedKFold(2).split(y, y))[:1]
    (train, test), rows = cv[0], np.array(clips)
    return {
        "fit": once(lambda: model.fit(X, y)),
        "predict": once(lambda: model.predict(X)),
        "Pipeline fit": once(lambda: pipeline.fit(clips, y)),
        "Pipeline predict": once(lambda: pipeline.predict(clips)),
        "1 s clip, ms": 1e3 * best_time(lambda: pipeline.predict(second)),
        "search / plain": once(lambda: GridSearchCV(pipeline, {}, cv=cv, refit=False).fit(clips, y))
        / once(lambda: clone(pipeline).fit(rows[train], y[train]).score(rows[test], y[test])),
    }


def model_stages() -> None:
    clips, y = an_hour()
    mfcc, n_speakers = [sklspk.MFCCFeaturizer()], len(set(y)) + 1
    ivectors = [*mfcc, sklspk.IVectorExtractor()]

    def cosine(embedding):
        return make_pipeline(embedding, sklspk.CosineScorer(None, whiten=False))

    models = {
        "GMMClassifier": (mfcc, sklspk.GMMClassifier(), bare_product(241, 121, 64 * n_speakers)),
        "UnionGMMClassifier": (
            [sklspk.SubbandFeaturizer()],
            sklspk.UnionGMMClassifier(),
            bare_product(241, 97, 64 * n_speakers),
        ),
        "GMMUBMVerifier": (
            mfcc,
            sklspk.GMMUBMVerifier(),
            bare_product(241, 121, 512 + 5 * n_speakers // 2),
        ),
        "BayesNetVerifier": (
            [sklspk.FrameUnion()],
            sklspk.BayesNetVerifier(),
            bare_product(241, 121, 512 + 5 * n_speakers // 2),
        ),
        "IVectorExtractor": (mfcc, cosine(sklspk.IVectorExtractor()), np.nan),
        "SupervectorExtractor": (
            mfcc,
            cosine(sklspk.SupervectorExtractor()),
            1.5 * bare_product(241, 121, 64),
        ),
        "XVectorExtractor, 50 steps": (
            [sklspk.LogMelFeaturizer()],
            cosine(sklspk.XVectorExtractor(max_iter=50)),
            bare_product(241, 340, 340),
        ),
        "PLDAScorer": (ivectors, sklspk.PLDAScorer(), np.nan),
        "CosineScorer": (ivectors, sklspk.CosineScorer(), np.nan),
        "ScoreNormalizer": (ivectors, sklspk.ScoreNormalizer(), np.nan),
        "OpenSetClassifier": (ivectors, sklspk.OpenSetClassifier(), np.nan),
        "MulticonditionClassifier": ([], sklspk.MulticonditionClassifier(), np.nan),
    }
    rows = {
        name: _paths(front, model, clips, y) | {"bare predict": bare}
        for name, (front, model, bare) in models.items()
    }
    table = pd.DataFrame(rows).T.round(2).to_string(na_rep="")
    print(f"Seconds for an hour of audio\n{table}", flush=True)
