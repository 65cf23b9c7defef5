"""Overlapping work on threads, in order and in bounded memory."""

import atexit
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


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
    return _from_thread(items, ahead, threading.Event(), drop_oldest=False)


def newest_of(
    items: Generator[Item, None, None], backlog: int, stop: threading.Event
) -> Generator[Item, None, None]:
    """Drains a generator on a thread, dropping the oldest items. Closing sets `stop`, which must end it."""
    return _from_thread(items, backlog, stop, drop_oldest=True)


def _from_thread(
    items: Generator[Item, None, None], room: int, stop: threading.Event, drop_oldest: bool
) -> Generator[Item, None, None]:
    waiting: deque[Item] = deque(maxlen=room)
    changed, outcome = threading.Condition(), Future[None]()

    def produce() -> None:
        try:
            with closing(items):
                for item in items:
                    with changed:
                        changed.wait_for(lambda: drop_oldest or len(waiting) < room or stop.is_set())
                        if stop.is_set():
                            break
                        waiting.append(item)
                        changed.notify_all()
            outcome.set_result(None)
        except BaseException as error:
            outcome.set_exception(error)
        with changed:
            changed.notify_all()

    def end() -> None:
        with changed:
            stop.set()
            changed.notify_all()
        thread.join()

    # A program may exit while it still holds this generator. That must end the thread, not hang.
    thread = threading.Thread(target=produce, name="lookonce-reader", daemon=True)
    thread.start()
    atexit.register(end)
    try:
        while True:
            with changed:
                changed.wait_for(lambda: waiting or outcome.done())
                if not waiting:
                    return outcome.result()
                item = waiting.popleft()
                changed.notify_all()
            yield item
    finally:
        atexit.unregister(end)
        end()
