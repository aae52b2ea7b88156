"""Locks and thread pools that still work in a forked child, as under `multiprocessing.Pool`."""

import os
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import cache


class Lock:
    """A child has none of its parent's other threads, so a lock that one of them held must start afresh."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        _LOCKS.add(self)

    def __enter__(self) -> None:
        self.lock.acquire()

    def __exit__(self, *_: object) -> None:
        self.lock.release()


_LOCKS: weakref.WeakSet[Lock] = weakref.WeakSet()


@cache
def pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads)


def _after_fork() -> None:
    pool.cache_clear()
    for lock in _LOCKS:
        lock.lock = threading.RLock()


os.register_at_fork(after_in_child=_after_fork)
