import multiprocessing
import subprocess
import sys
import warnings

import joblib
import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from sklspk import MFCCFeaturizer
from sklspk.parallel import count_workers, thread_map


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_overlapping_calls_give_blas_its_threads_back():
    with threadpool_limits(2, "blas"):
        before, first, second = blas_threads(), thread_map(2), thread_map(2)
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert blas_threads() == {1}
        second.__exit__(None, None, None)
        assert blas_threads() == before


def test_the_multiprocessing_backend(speech):
    with joblib.parallel_config("multiprocessing"):
        frames = MFCCFeaturizer(n_jobs=2).fit_transform(speech.data[:4])
    np.testing.assert_allclose(
        frames[3], MFCCFeaturizer().fit_transform(speech.data[3:4])[0], atol=1e-4
    )


def test_a_daemonic_worker_keeps_its_threads(monkeypatch):
    monkeypatch.setitem(multiprocessing.current_process()._config, "daemon", True)
    with warnings.catch_warnings(action="error"):
        assert count_workers(2) == count_workers(2, "processes") == 2


def test_a_kernel_is_compiled_again_when_what_it_borrows_changes(tmp_path):
    header = "from sklspk.kernels import kernel\n"
    (tmp_path / "user.py").write_text(f"{header}from lent import f\n@kernel\ndef g(): return f()")
    for number in (1, 22):
        (tmp_path / "lent.py").write_text(f"{header}@kernel\ndef f(): return {number}")
        command = [sys.executable, "-c", "import user; print(user.g())"]
        assert int(subprocess.check_output(command, cwd=tmp_path)) == number
