"""How a caller follows and stops a long job."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field


class Cancelled(Exception):
    """Ends a job that has nothing worth keeping when it is stopped."""


@dataclass
class Progress:
    stop: threading.Event = field(default_factory=threading.Event)
    update: Callable[[int, int | None], None] = lambda done, total: None
    report: Callable[[str | None], None] = lambda problem: None
    """Told what is wrong at each failure of a live source, and None when frames flow again."""

    def check_in(self, done: int, total: int | None) -> None:
        self.update(done, total)
        if self.stop.is_set():
            raise Cancelled
