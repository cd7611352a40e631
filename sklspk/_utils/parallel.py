"""One way to spread work over cores and show progress."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cache
from typing import Any, TypeVar

from joblib import effective_n_jobs
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController

from sklspk._utils.mapped import by_reference

T = TypeVar("T")
R = TypeVar("R")

_LARGEST_BATCH = 32
_BATCHES_PER_WORKER = 8


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


class _Batch:
    """Items for one task. Sent to another process, those that lie in a mapped file go as paths."""

    def __init__(self, items: Sequence[Any]) -> None:
        self.items = items

    def __reduce__(self) -> tuple[Any, ...]:
        return _Batch, (by_reference(list(self.items)),)


def _run_batch(func: Callable[[T], R], batch: _Batch) -> list[R]:
    return [func(item) for item in batch.items]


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
                delayed(_run_batch)(func, _Batch(items[start : start + size]))
                for start in range(0, len(items), size)
            )
            results = (result for batch in batches for result in batch)
        yield from with_progress(results, progress, len(items))
