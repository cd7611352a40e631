"""An ONNX file in onnxruntime, loaded once in each process."""

import hashlib
import os
import threading
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sklspk.pretrained._extra import import_extra
from sklspk.pretrained._front_end import FrontEnd
from sklspk.pretrained._pooling import with_exact_pooling
from sklspk.pretrained._providers import FrozenProviders
from sklspk.pretrained._sources import model_file
from sklspk.typing import FilePath

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_ANOTHER_MODEL = "Use a speaker model of 3D-Speaker or WeSpeaker."
_loading = threading.Lock()


class Network:
    """From ``(n_frames, n_mels)`` to a vector. Threads may share it."""

    def __init__(self, path: Path, providers: FrozenProviders, threads: int) -> None:
        self.path, self.providers = path, providers
        content = path.read_bytes()
        self.checksum = hashlib.sha256(content).hexdigest()
        self._session = _open_session(with_exact_pooling(content), path, providers, threads)
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        self._input, self._output, self.input_width = _ends(self._session, path)
        self.fingerprints: dict[FrontEnd, np.ndarray] = {}

    def run(self, features: np.ndarray) -> np.ndarray:
        try:
            (output,) = self._session.run([self._output], {self._input: features[None]})
        except Exception as error:  # onnxruntime's errors share no other base
            raise ValueError(
                f"{self.path} failed on {len(features)} frames of {features.shape[1]} bands. Check "
                f"that it is a speaker model, and that its device has memory left: {error}"
            ) from error
        if output.ndim != 2 or len(output) != 1:
            raise ValueError(
                f"{self.path} is a model of another task: it gives an array of shape "
                f"{output.shape} for one clip, and not one vector. {_ANOTHER_MODEL}"
            )
        return output[0]


def _open_session(
    content: bytes, path: Path, providers: FrozenProviders, threads: int
) -> "InferenceSession":
    runtime = import_extra("onnxruntime")
    for name, _ in providers:
        if name not in (available := runtime.get_available_providers()):
            raise ValueError(
                f"this onnxruntime has no {name}, only {', '.join(available)}. Install a build "
                "that has, such as onnxruntime-gpu, or leave providers out."
            )
    options = runtime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # Weights in other files would escape the checksum, so they are looked for where none can be.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", str(path)
    )
    try:
        return runtime.InferenceSession(
            content, options, providers=[(name, dict(own)) for name, own in providers]
        )
    except Exception as error:
        raise ValueError(f"{path} {_why_unreadable(content, str(error))}: {error}") from error


def _why_unreadable(content: bytes, message: str) -> str:
    if content.startswith(b"version https://git-lfs"):
        return "is a Git LFS pointer, and not the model. Run git lfs pull"
    if b"\n\x08location\x12" in content:
        return (
            "keeps its weights in another file. Join them with onnx.save(onnx.load(old), new), "
            "and pass the new file"
        )
    if "version" in message or "opset" in message:
        return "may need a newer onnxruntime. Upgrade it, or fetch the file again"
    return "is damaged, or is not an ONNX model. Delete it and fetch it again"


def _ends(session: "InferenceSession", path: Path) -> tuple[str, str, int | None]:
    """The names of the input and of the vector, and the number of bands if that is fixed."""
    inputs, outputs = session.get_inputs(), session.get_outputs()
    if not (
        [(one.type, len(one.shape)) for one in inputs] == [("tensor(float)", 3)]
        and [one.type for one in outputs] == ["tensor(float)"]
        and len(outputs[0].shape) in (0, 2)  # 0 is a shape that the file does not state
        and not isinstance(inputs[0].shape[1], int)
    ):
        takes, gives = (
            ", ".join(f"{x.name} {x.shape}" for x in ends) for ends in (inputs, outputs)
        )
        raise ValueError(
            f"{path} is a model of another task: it takes {takes} and gives {gives}, where one "
            f"from [batch, any number of frames, bands] to [batch, size] is needed. "
            f"{_ANOTHER_MODEL}"
        )
    width = inputs[0].shape[2]
    return inputs[0].name, outputs[0].name, width if isinstance(width, int) else None


@lru_cache(maxsize=4)
def _load(path: Path, stamp: tuple[int, ...], providers: FrozenProviders, threads: int) -> Network:
    return Network(path, providers, threads)


def load_network(model: FilePath | None, providers: FrozenProviders, *, threads: int) -> Network:
    """The file is read again if it has changed. A forked process has none of its threads."""
    with _loading:
        status = (path := model_file(model)).stat()
        stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, os.getpid()
        return _load(path, stamp, providers, threads)
