"""Work on several items at once and give the results back in order."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import Queue, SimpleQueue


def ordered_map[T, R](workers: Sequence[Callable[[T], R]], items: Iterable[T]) -> Iterator[tuple[T, R]]:
    """Each item with its result from whichever worker is free.

    Items are read in a thread, so a result never waits for the next item. At most two for each worker are read
    ahead, so a slow consumer slows the reading.
    """
    free: SimpleQueue[Callable[[T], R]] = SimpleQueue()
    for worker in workers:
        free.put(worker)
    pending: Queue[Future[tuple[T, R]] | Exception | None] = Queue(2 * len(workers))
    pool = ThreadPoolExecutor(len(workers))

    def work(item: T) -> tuple[T, R]:
        worker = free.get()
        try:
            return item, worker(item)
        finally:
            free.put(worker)

    def read() -> None:
        try:
            for item in items:
                pending.put(pool.submit(work, item))
            pending.put(None)
        except Exception as error:
            pending.put(error)

    threading.Thread(target=read, daemon=True).start()
    while (future := pending.get()) is not None:
        if isinstance(future, Exception):
            raise future
        yield future.result()
