"""CAM++ beside the bare network and sherpa-onnx, and how often a search runs it."""

import time
from collections.abc import Callable
from unittest import mock

import numpy as np
import onnxruntime
from protocols import DATA, decoded, load_protocol
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from timing import report, speech_clips

from sklspk import OnnxEmbedder, PLDAScorer
from sklspk.pretrained import forget_vectors

MODEL = str(DATA / "models/campplus.onnx")


def _times_in_turn(works: list[Callable[[int], object]], n_clips: int) -> np.ndarray:
    """Mean processor time for a clip, at its best of three, after a warm-up.

    The sides differ by less than a machine drifts, so they take turns on each clip.
    """
    times = np.empty((4, n_clips, len(works)))
    for repeat, clip, side in np.ndindex(times.shape):
        forget_vectors()
        start = time.process_time()
        works[side](clip)
        times[repeat, clip, side] = time.process_time() - start
    return times[1:].min(axis=0).mean(axis=0)


def pretrained() -> None:
    import sherpa_onnx

    clips = speech_clips()[::18]
    # With its pauses cut, a clip would cost our side fewer frames than the others.
    ours = OnnxEmbedder(MODEL, drop_silence=False).fit(clips)
    forget_vectors()
    run = onnxruntime.InferenceSession.run
    with mock.patch.object(onnxruntime.InferenceSession, "run", autospec=True) as spy:
        spy.side_effect = run
        vectors = ours.transform(clips)
    feeds = [call.args[2] for call in spy.call_args_list]

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(MODEL, options)
    extractor = sherpa_onnx.SpeakerEmbeddingExtractor(
        sherpa_onnx.SpeakerEmbeddingExtractorConfig(MODEL, num_threads=1)
    )

    def bare(clip: int) -> np.ndarray:
        return session.run(None, feeds[clip])[0][0]

    def sherpa(clip: int) -> list[float]:
        stream = extractor.create_stream()
        stream.accept_waveform(16000, clips[clip].samples)
        stream.input_finished()
        return extractor.compute(stream)

    def agreement(other: Callable[[int], object]) -> str:
        theirs = np.array([other(clip) for clip in range(len(clips))])
        lengths = np.linalg.norm(vectors, axis=1) * np.linalg.norm(theirs, axis=1)
        return f"mean cosine {np.mean(np.sum(vectors * theirs, axis=1) / lengths):.3f}"

    own, network, peer = _times_in_turn(
        [lambda clip: ours.transform([clips[clip]]), bare, sherpa], len(clips)
    )
    work = "OnnxEmbedder, a clip of 3 s"
    report(work, own, "the bare network", network, round(1 / 1.05, 3), agreement(bare))
    report(work, own, "sherpa-onnx", peer, 1, agreement(sherpa))


def pretrained_search() -> None:
    train = load_protocol("identify-short")["train"]
    X, y = decoded(train.data[:80]), train.target[:80]
    model = make_pipeline(OnnxEmbedder(MODEL).fit(X), PLDAScorer())
    search = GridSearchCV(model, {"pldascorer__shrinkage": [0.5, 1, 2, 4]}, cv=4)
    forget_vectors()
    run = onnxruntime.InferenceSession.run
    with mock.patch.object(onnxruntime.InferenceSession, "run", autospec=True) as spy:
        spy.side_effect = run
        search.fit(X, y)
    verdict = "ok" if spy.call_count == len(X) else "MISSED"
    print(
        f"A search of 4 candidates and 4 folds: {spy.call_count} runs of the network for {len(X)} "
        f"clips (target 1 for each, {verdict})",
        flush=True,
    )
