"""One way to spread work over cores and show progress."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import cache
from typing import Any, TypeVar

from joblib import effective_n_jobs
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

_LARGEST_BATCH = 32
_BATCHES_PER_WORKER = 8


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _run_batch(func: Callable[[T], R], batch: Sequence[T]) -> list[R]:
    return [func(item) for item in batch]


def parallel_map(
    func: Callable[[T], R],
    items: Sequence[T],
    *,
    n_jobs: int | None = None,
    progress: str | None = None,
    prefer: str = "threads",
    largest_batch: int = _LARGEST_BATCH,
) -> Iterator[R]:
    """Yield ``func(item)`` in order; ``progress`` is the label of a tqdm bar.

    The kernels release the GIL, so threads are the default. ``joblib.parallel_config`` overrides.
    """
    workers = effective_n_jobs(n_jobs) if len(items) > 1 else 1
    with ExitStack() as stack:
        results: Any = map(func, items)
        if workers > 1:
            stack.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
            size = min(largest_batch, max(1, len(items) // (workers * _BATCHES_PER_WORKER)))
            batches = Parallel(n_jobs=workers, prefer=prefer, return_as="generator")(
                delayed(_run_batch)(func, items[start : start + size])
                for start in range(0, len(items), size)
            )
            results = (result for batch in batches for result in batch)
        if progress:
            from tqdm.auto import tqdm

            results = tqdm(results, desc=progress, total=len(items), leave=False)
        yield from results
