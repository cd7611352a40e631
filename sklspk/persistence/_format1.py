"""Reads format 1, which named each class by its module and held all its attributes as one dict."""

import inspect
import io
import json
import zipfile
from typing import IO

import numpy as np

from sklspk.composition import MemberBatch
from sklspk.persistence._schema import SCHEMA, Node, children
from sklspk.typing import Params, Rows

MARK = "sklspk.format-1"
# Frozen: these were the paths at release 0.1.0, each with the name that it is registered under.
_NAMES = {
    "sklspk.cleaning._enhancer.MultichannelEnhancer": "MultichannelEnhancer",
    "sklspk.cleaning._silence.SilenceRemover": "SilenceRemover",
    "sklspk.corruption._equalizer.RandomEqualizer": "RandomEqualizer",
    "sklspk.corruption._noise.NoiseAugmenter": "NoiseAugmenter",
    "sklspk.corruption._reverberation.RIRReverberator": "RIRReverberator",
    "sklspk.corruption._telephone.TelephoneChannel": "TelephoneChannel",
    "sklspk.embeddings._ivector.IVectorExtractor": "IVectorExtractor",
    "sklspk.embeddings._supervector.SupervectorExtractor": "SupervectorExtractor",
    "sklspk.embeddings._xvector.extractor.XVectorExtractor": "XVectorExtractor",
    "sklspk.features._jfk.WaveletJFK": "WaveletJFK",
    "sklspk.features._log_mel.LogMelFeaturizer": "LogMelFeaturizer",
    "sklspk.features._mfcc.MFCCFeaturizer": "MFCCFeaturizer",
    "sklspk.features._pitch.PitchVoicing": "PitchVoicing",
    "sklspk.features._subband.SubbandFeaturizer": "SubbandFeaturizer",
    "sklspk.features._union.FrameUnion": "FrameUnion",
    "sklspk.mixtures._gmm.DiagonalGMM": "DiagonalGMM",
    "sklspk.model_selection._degradation.DegradationRegressor": "DegradationRegressor",
    "sklspk.recognizers._bayes_net.BayesNetVerifier": "BayesNetVerifier",
    "sklspk.recognizers._calibration.ScoreCalibrator": "ScoreCalibrator",
    "sklspk.recognizers._cosine.CosineScorer": "CosineScorer",
    "sklspk.recognizers._fusion.ScoreFusion": "ScoreFusion",
    "sklspk.recognizers._gmm.GMMClassifier": "GMMClassifier",
    "sklspk.recognizers._multicondition.MulticonditionClassifier": "MulticonditionClassifier",
    "sklspk.recognizers._normalizer.ScoreNormalizer": "ScoreNormalizer",
    "sklspk.recognizers._open_set.OpenSetClassifier": "OpenSetClassifier",
    "sklspk.recognizers._plda.PLDAScorer": "PLDAScorer",
    "sklspk.recognizers._speech_gate.SpeechGate": "SpeechGate",
    "sklspk.recognizers._ubm.GMMUBMVerifier": "GMMUBMVerifier",
    "sklspk.recognizers._union.UnionGMMClassifier": "UnionGMMClassifier",
}
_ONE_MEMBER = (
    "MulticonditionClassifier",
    "OpenSetClassifier",
    "ScoreCalibrator",
    "ScoreNormalizer",
)


def _builtin(name: str, loader: str, **fields: object) -> Node:
    return {"__class__": name, "__module__": "builtins", "__loader__": loader, **fields}


def _mark_estimators(node: Node) -> None:
    """Turn each object of ours or a plugin's into the dict ``{MARK: [name, attributes]}``."""
    for child in children(node):
        _mark_estimators(child)
    module, name = node["__module__"], node["__class__"]
    if node["__loader__"] != "ObjectNode" or module.partition(".")[0] == "sklearn":
        return
    text = json.dumps(_NAMES.get(f"{module}.{name}", name))
    pair = [_builtin("str", "JsonNode", content=text, is_json=True), node["content"]]
    node |= _builtin(
        "dict",
        "DictNode",
        content={MARK: _builtin("list", "ListNode", content=pair)},
        key_types=_builtin("list", "ListNode", content=[_builtin("str", "TypeNode")]),
    )


def without_module_paths(archive: zipfile.ZipFile, schema: Node) -> IO[bytes]:
    """The same archive, but one that skops reads without importing the old classes."""
    _mark_estimators(schema)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as other:
        other.writestr(SCHEMA, json.dumps(schema))
        for name in set(archive.namelist()) - {SCHEMA}:
            other.writestr(name, archive.read(name))
    return buffer


def _batched(rows: Rows) -> Rows:
    """A fusion's rows were dicts by member, and vectors were a list."""
    if isinstance(rows[0], dict):
        parts = [_batched([row[member] for row in rows]) for member in rows[0]]
        return MemberBatch(parts) if len(parts) > 1 else parts[0]
    return np.array(rows) if np.ndim(rows[0]) == 1 else rows


def split_attributes(name: str, kind: type, attributes: Params) -> tuple[Params, Params]:
    """The parameters and the state, as format 2 holds them at version 1."""
    names = inspect.signature(kind).parameters
    params = {key: value for key, value in attributes.items() if key in names}
    state = {key: value for key, value in attributes.items() if key not in names}
    if name in _ONE_MEMBER and "estimator_" in state:
        state["estimators_"] = [state.pop("estimator_")]
    if name == "ScoreNormalizer" and "cohort_rows_" in state:
        state["cohort_rows_"] = _batched(state["cohort_rows_"])
    if name == "OpenSetClassifier" and "gate_" in state:
        state["strangers_"], state["gates_"] = _batched(state["strangers_"]), [state.pop("gate_")]
    return params, state
