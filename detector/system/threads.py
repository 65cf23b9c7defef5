"""Overlapping work on threads, in order and in bounded memory."""

import atexit
import math
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_WAKE_SECONDS = 0.2
"""On Windows, Python notices Ctrl-C only between waits."""


def ordered_map(
    function: Callable[[Item], Outcome],
    items: Iterable[Item],
    workers: int,
    ahead: Callable[[Item], int] | None = None,
) -> Generator[Outcome, None, None]:
    """Like `map`, on `workers` threads, with at most `ahead(item)` items in hand."""
    pending: deque[Future[Outcome]] = deque()
    pool = ThreadPoolExecutor(workers, "lookonce-worker")
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) >= (ahead(item) if ahead else 2 * workers):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def unordered_map(
    function: Callable[[Item], Outcome], items: Iterable[Item], workers: int, stop: threading.Event
) -> Generator[Outcome, None, None]:
    """Each outcome comes as it is ready. Leaving early sets `stop`, which must end the rest."""
    pool = ThreadPoolExecutor(workers, "lookonce-worker")
    pending = {pool.submit(function, item) for item in items}
    try:
        while pending:
            ready, pending = wait(pending, _WAKE_SECONDS, FIRST_COMPLETED)
            for future in ready:
                yield future.result()
    finally:
        if pending:
            stop.set()
        pool.shutdown(cancel_futures=True)


def prefetch(items: Generator[Item, None, None], ahead: int) -> Generator[Item, None, None]:
    """Runs a generator on its own thread, at most `ahead` items before its consumer."""
    return _from_thread(items, ahead, lambda old, new: False, threading.Event())


def newest_of(
    items: Generator[Item, None, None], is_outdated: Callable[[Item, Item], bool], stop: threading.Event
) -> Generator[Item, None, None]:
    """Drains a generator on a thread, dropping each old item that a new one outdates.

    Closing sets `stop`, which must end the generator.
    """
    return _from_thread(items, math.inf, is_outdated, stop)


def _from_thread(
    items: Generator[Item, None, None],
    room: float,
    is_outdated: Callable[[Item, Item], bool],
    stop: threading.Event,
) -> Generator[Item, None, None]:
    waiting: deque[Item] = deque()
    changed, outcome = threading.Condition(), Future[None]()

    def produce() -> None:
        try:
            with closing(items):
                for item in items:
                    with changed:
                        changed.wait_for(lambda: len(waiting) < room or stop.is_set())
                        if stop.is_set():
                            break
                        while waiting and is_outdated(waiting[0], item):
                            waiting.popleft()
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
                while not changed.wait_for(lambda: waiting or outcome.done(), _WAKE_SECONDS):
                    pass
                if not waiting:
                    return outcome.result()
                item = waiting.popleft()
                changed.notify_all()
            yield item
    finally:
        atexit.unregister(end)
        end()


def lower_priority(by: int = 5) -> None:
    """Of this thread and of those that it starts, where the system allows it."""
    if sys.platform == "linux":
        with suppress(OSError):
            thread = threading.get_native_id()
            os.setpriority(os.PRIO_PROCESS, thread, os.getpriority(os.PRIO_PROCESS, thread) + by)
