"""Spreading work over cores, with progress."""

from sklspk.parallel._map import count_workers, parallel_map, thread_map, with_progress
from sklspk.parallel._mapped import mapped_array

__all__ = ["count_workers", "mapped_array", "parallel_map", "thread_map", "with_progress"]
