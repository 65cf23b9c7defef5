"""Overlapping work on threads, in order and in bounded memory."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_END = object()


def ordered_map(
    function: Callable[[Item], Outcome], items: Iterable[Item], workers: int, ahead: int | None = None
) -> Generator[Outcome, None, None]:
    """Like `map`, on `workers` threads, with at most `ahead` items in hand."""
    pending: deque[Future[Outcome]] = deque()
    pool = ThreadPoolExecutor(workers, "lookonce-worker")
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) >= (ahead or 2 * workers):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def prefetch(items: Generator[Item, None, None], ahead: int) -> Generator[Item, None, None]:
    """Runs a generator on its own thread, at most `ahead` items before its consumer."""
    ready: queue.Queue[tuple[Any, BaseException | None]] = queue.Queue(ahead)
    abandoned = threading.Event()

    def produce() -> None:
        failure = None
        try:
            for item in items:
                ready.put((item, None))
                if abandoned.is_set():
                    break
            items.close()
        except BaseException as error:
            failure = error
        ready.put((_END, failure))

    thread = threading.Thread(target=produce, name="lookonce-prefetch", daemon=True)
    thread.start()
    item = None
    try:
        while item is not _END:
            item, failure = ready.get()
            if failure:
                raise failure
            if item is not _END:
                yield item
    finally:
        abandoned.set()
        while thread.is_alive():
            # Room in the queue lets the producer reach its check.
            while not ready.empty():
                ready.get()
            thread.join(0.01)


def newest_of(
    items: Generator[Item, None, None], backlog: int, stop: threading.Event
) -> Generator[Item, None, None]:
    """Drains a generator on a thread, dropping the oldest items. Closing sets `stop`, which must end it."""
    waiting: deque[Item] = deque(maxlen=backlog)
    arrived = threading.Event()

    def drain() -> None:
        for item in items:
            waiting.append(item)
            arrived.set()

    with ThreadPoolExecutor(1, "lookonce-drain") as pool:
        drained = pool.submit(drain)
        drained.add_done_callback(lambda _: arrived.set())
        try:
            while not drained.done() or waiting:
                arrived.wait(0.2)
                arrived.clear()
                while waiting:
                    yield waiting.popleft()
            drained.result()
        finally:
            stop.set()
