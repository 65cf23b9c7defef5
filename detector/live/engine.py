"""Inference and display as two stages, each on its own thread and each taking the newest frame."""

import contextlib
import itertools
import os
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from detector.errors import describe
from detector.following.motion import Glimpse
from detector.hardware import inference_threads
from detector.images import is_image
from detector.live.choices import Choices, Look
from detector.live.feeds import Feed, LiveFeed, Notice, PhotoFeed, Shot
from detector.live.player import FileFeed
from detector.live.presenter import Presenter
from detector.live.view import View, draw_panes
from detector.pipeline import infer
from detector.sources import Source

_PATIENCE = 0.04
"""The longest that a frame waits for its own boxes."""


class Engine:
    """Its methods return at once. `show` and `notify` are called on its threads."""

    def __init__(self, show: Callable[[View], None], notify: Callable[[Notice], None]) -> None:
        self._show, self._notify = show, notify
        self.choices = Choices()
        self.feed: Feed[Any] | None = None
        self.presenter = Presenter()
        self._changed = threading.Condition()
        self._closed = False
        self._shot: Shot | None = None
        self._look: Look | None = None
        self._look_seconds = 0.0
        self._threads = [
            threading.Thread(target=self._infer_newest, name="lookonce-inference"),
            threading.Thread(target=self._display_newest, name="lookonce-display"),
        ]
        for thread in self._threads:
            thread.start()

    def open(self, source: Source | None) -> None:
        with self._changed:
            if self.feed:
                self.feed.close()
            self.feed = self._shot = self._look = None
            if source is None:
                return
            kind: Any = (
                LiveFeed if not isinstance(source, Path) else PhotoFeed if is_image(source) else FileFeed
            )
            self.feed = feed = kind(source, self._deliver, self._notify)
            self._threads = [thread for thread in self._threads if thread.is_alive()] + [feed.thread]
            feed.thread.start()

    def choose(self, **changes: Any) -> None:
        """Changes fields of `choices`."""
        with self._changed:
            self.choices = replace(self.choices, **changes)
            self._changed.notify_all()

    def close(self) -> None:
        """Waits for every thread, and so for the camera to be free."""
        self.open(None)
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()

    def _deliver(self, shot: Shot) -> None:
        with self._changed:
            if self.feed and self.feed.source is shot.source:
                self._shot = shot
                self._changed.notify_all()

    def _infer_newest(self) -> None:
        _yield_to_the_picture()
        asked: object = None
        failed: object = None
        for number in itertools.count(1):
            with self._changed:
                while not self._closed and (
                    not (self._shot and self.choices.models)
                    or (self._shot.serial, self.choices.question) == asked
                    or (self._shot.take, self.choices.question) == failed
                ):
                    self._changed.wait()
                if self._closed or self._shot is None:
                    return
                shot, question = self._shot, self.choices.question
            asked, (models, settings), start = (shot.serial, question), question, time.monotonic()
            try:
                threads = max(1, inference_threads() - 1)
                candidates = tuple(
                    infer(model, [shot.frame.picture], settings, threads)[0] for model in models
                )
            except Exception as error:  # The window must outlive any model.
                failed = (shot.take, question)
                self._notify(
                    Notice(f"The model failed ({describe(error)}). Try another model or input size.")
                )
                continue
            look, seconds = (
                Look(shot, Glimpse.of(shot.frame), question, candidates, number),
                time.monotonic() - start,
            )
            with self._changed:
                # Quick to believe that a model keeps up, since its first call is always slow.
                self._look, self._look_seconds = look, min(seconds, 0.8 * self._look_seconds + 0.2 * seconds)
                self._changed.notify_all()

    def _display_newest(self) -> None:
        shown: tuple[Shot, Look | None, Choices] | None = None
        while shown := self._await_change(shown):
            shot, look, choices = shown
            start = time.perf_counter()
            try:
                results = self.presenter.present(shot, look, choices)
                panes = draw_panes(shot, results, choices)
            except Exception as error:
                self._notify(Notice(f"Could not draw the frame ({describe(error)})."))
                continue
            self._show(View(shot, look, choices, results, panes, 1000 * (time.perf_counter() - start)))

    def _await_change(
        self, shown: tuple[Shot, Look | None, Choices] | None
    ) -> tuple[Shot, Look | None, Choices] | None:
        """What to show next, or None at the close."""
        deadline = None
        with self._changed:
            while not self._closed:
                shot, look, choices = self._shot, self._look, self.choices
                if shot is None:
                    self._changed.wait()
                    continue
                if look and (look.shot.take is not shot.take or look.question != choices.question):
                    look = None
                current = shown[0] if shown and shown[0].take is shot.take else None
                keeps_up = bool(choices.models) and self._look_seconds < min(
                    shot.interval or _PATIENCE, _PATIENCE
                )
                if look and keeps_up and (current is None or look.shot.serial > current.serial):
                    return look.shot, look, choices
                if shot is not current:
                    deadline = deadline or shot.arrived + _PATIENCE
                    if keeps_up and time.monotonic() >= deadline:
                        self._look_seconds, keeps_up = _PATIENCE, False  # The next frames need not wait too.
                    if not keeps_up:
                        return shot, look, choices
                elif (shot, look, choices) != shown:
                    return shot, look, choices
                self._changed.wait(
                    None if shot is current or deadline is None else deadline - time.monotonic()
                )
        return None


def _yield_to_the_picture() -> None:
    """Lowers this thread's priority, so that a heavy model cannot make the picture stutter."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            thread = threading.get_native_id()
            os.setpriority(os.PRIO_PROCESS, thread, os.getpriority(os.PRIO_PROCESS, thread) + 5)
