"""Runs Kaldi's programs, from the folder SKLSPK_KALDI or the PATH, on files in its formats."""

import os
import shutil
import struct
import subprocess
import time
from pathlib import Path

import numpy as np


def program(name: str) -> str:
    if found := shutil.which(name, path=os.environ.get("SKLSPK_KALDI")):
        return found
    raise SystemExit(f"Kaldi's {name} was not found. Set SKLSPK_KALDI to its bin folder.")


def run(folder: Path, command: str, check: bool = True) -> float:
    """Seconds that the command took."""
    name, *arguments = command.split()
    start = time.perf_counter()
    subprocess.run([program(name), *arguments], cwd=folder, check=check, capture_output=True)
    return time.perf_counter() - start


def write_archive(path: Path, arrays) -> None:
    """Binary float vectors or matrices, under the keys u000000, u000001, ..."""
    with open(path, "wb") as file:
        for number, array in enumerate(arrays):
            file.write(f"u{number:06} \0B{'FV' if array.ndim == 1 else 'FM'} ".encode())
            file.writelines(struct.pack("<bi", 4, size) for size in array.shape)
            file.write(array.astype("<f4").tobytes())


def text(array: np.ndarray) -> str:
    return (
        "[ " + "\n".join(" ".join(map(repr, row)) for row in np.atleast_2d(array).tolist()) + " ]\n"
    )


def write_gmm(path: Path, gmm) -> None:
    path.write_text(
        f"<DiagGMM> <WEIGHTS> {text(gmm.weights_)} <MEANS_INVVARS> "
        f"{text(gmm.means_ / gmm.variances_)} <INV_VARS> {text(1 / gmm.variances_)} </DiagGMM>\n"
    )


def write_plda(path: Path, plda) -> None:
    path.write_text(
        f"<Plda> {text(plda.mean_)} {text(plda.transform_.T)} {text(plda.psi_)} </Plda>\n"
    )
