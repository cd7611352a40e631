"""One way to spread work over cores and show progress."""

import multiprocessing
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from itertools import chain
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from joblib.parallel import ParallelBackendBase, get_active_backend
from sklearn import config_context, get_config
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController

from sklspk.parallel._mapped import by_reference

T = TypeVar("T")
R = TypeVar("R")
Preference: TypeAlias = Literal["threads", "processes"]

_LARGEST_BATCH = 32
_BATCHES_PER_WORKER = 8


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


class _OneBlasThread:
    """The limit is the whole process's, so it is lifted only when the last of its users leaves."""

    def __init__(self) -> None:
        self.lock, self.users, self.limits = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self.lock:
            if not self.users:
                self.limits.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
            self.users += 1

    def __exit__(self, *error: object) -> None:
        with self.lock:
            self.users -= 1
            if not self.users:
                self.limits.close()


_one_blas_thread = _OneBlasThread()


def _backend(prefer: Preference) -> tuple[ParallelBackendBase, int | None]:
    # A daemonic process may have no children, but it may have threads.
    return get_active_backend("threads" if multiprocessing.current_process().daemon else prefer)


def count_workers(n_jobs: int | None, prefer: Preference = "threads") -> int:
    """How many workers ``parallel_map`` would use."""
    backend, configured = _backend(prefer)
    return backend.effective_n_jobs((configured or 1) if n_jobs is None else n_jobs)


class _Batch(Generic[T]):
    """Items for one task. Sent to another process, those that lie in a mapped file go as paths."""

    def __init__(self, items: Sequence[T]) -> None:
        self.items = items

    def __reduce__(self) -> tuple[object, ...]:
        return _Batch, (by_reference(list(self.items)),)


def _run_batch(func: Callable[[T], R], config: dict[str, Any], batch: _Batch[T]) -> list[R]:
    with config_context(**config):
        return [func(item) for item in batch.items]


@contextmanager
def thread_map(workers: int) -> Iterator[Callable[..., Iterator[Any]]]:
    """A ``map`` over that many threads, each with one thread of BLAS.

    joblib's threads would do, but it looks for results only every 10 ms, which is as long as many
    tasks take.
    """
    with _one_blas_thread:
        pool = ThreadPoolExecutor(workers)
        try:
            yield pool.map if workers > 1 else map
        finally:
            pool.shutdown(cancel_futures=True)


def with_progress(items: Iterable[T], label: str | None, total: int | None = None) -> Iterable[T]:
    """The items behind a tqdm bar, if there is a label."""
    if not label:
        return items
    from tqdm.auto import tqdm

    return tqdm(items, desc=label, total=total, leave=False)


def parallel_map(
    func: Callable[[T], R],
    items: Sequence[T],
    *,
    n_jobs: int | None = 1,
    progress: str | None = None,
    prefer: Preference = "threads",
    largest_batch: int = _LARGEST_BATCH,
) -> Iterator[R]:
    """Yield ``func(item)`` in order; ``progress`` is the label of a tqdm bar.

    The kernels release the GIL, so threads are the default. ``joblib.parallel_config`` overrides.
    """
    workers = count_workers(n_jobs, prefer) if len(items) > 1 else 1
    with ExitStack() as stack:
        results: Iterable[R] = map(func, items)
        if workers > 1:
            size = min(largest_batch, max(1, len(items) // (workers * _BATCHES_PER_WORKER)))
            batches = (_Batch(items[start : start + size]) for start in range(0, len(items), size))
            task = partial(_run_batch, func, get_config())
            backend = _backend(prefer)[0]
            if getattr(backend, "uses_threads", False):
                done = stack.enter_context(thread_map(workers))(task, batches)
            else:
                form = "generator" if backend.supports_return_generator else "list"
                done = Parallel(workers, return_as=form)(map(delayed(task), batches))
            results = chain.from_iterable(done)
        yield from with_progress(results, progress, len(items))
