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

from detector.media.photos import is_image
from detector.media.sources import Source
from detector.pipeline.detect import infer
from detector.pipeline.live.choices import Choices, Inference
from detector.pipeline.live.feeds import Feed, FeedFrame, LiveFeed, Notice, PhotoFeed
from detector.pipeline.live.player import FileFeed
from detector.pipeline.live.presenter import Presenter
from detector.pipeline.live.view import View, draw_panes
from detector.system.failures import describe
from detector.system.hardware import inference_threads
from detector.tracking.flow import FlowFrame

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
        self._feed_frame: FeedFrame | None = None
        self._inference: Inference | None = None
        self._inference_seconds = 0.0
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
            self.feed = self._feed_frame = self._inference = None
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

    def _deliver(self, feed_frame: FeedFrame) -> None:
        with self._changed:
            if self.feed and self.feed.source is feed_frame.source:
                self._feed_frame = feed_frame
                self._changed.notify_all()

    def _infer_newest(self) -> None:
        _yield_to_the_picture()
        asked: object = None
        failed: object = None
        for number in itertools.count(1):
            with self._changed:
                while not self._closed and (
                    not (self._feed_frame and self.choices.models)
                    or (self._feed_frame.serial, self.choices.question) == asked
                    or (self._feed_frame.segment, self.choices.question) == failed
                ):
                    self._changed.wait()
                if self._closed or self._feed_frame is None:
                    return
                feed_frame, question = self._feed_frame, self.choices.question
            asked, (models, settings), start = (feed_frame.serial, question), question, time.monotonic()
            try:
                threads = max(1, inference_threads() - 1)
                candidates = tuple(
                    infer(model, [feed_frame.frame.picture], settings, threads)[0] for model in models
                )
            except Exception as error:  # The window must outlive any model.
                failed = (feed_frame.segment, question)
                self._notify(
                    Notice(f"The model failed ({describe(error)}). Try another model or input size.")
                )
                continue
            inference, seconds = (
                Inference(feed_frame, FlowFrame.of(feed_frame.frame), question, candidates, number),
                time.monotonic() - start,
            )
            with self._changed:
                # Quick to believe that a model keeps up, since its first call is always slow.
                self._inference, self._inference_seconds = (
                    inference,
                    min(seconds, 0.8 * self._inference_seconds + 0.2 * seconds),
                )
                self._changed.notify_all()

    def _display_newest(self) -> None:
        shown: tuple[FeedFrame, Inference | None, Choices] | None = None
        while shown := self._await_change(shown):
            feed_frame, inference, choices = shown
            start = time.perf_counter()
            try:
                results = self.presenter.present(feed_frame, inference, choices)
                panes = draw_panes(feed_frame, results, choices)
            except Exception as error:
                self._notify(Notice(f"Could not draw the frame ({describe(error)})."))
                continue
            self._show(
                View(feed_frame, inference, choices, results, panes, 1000 * (time.perf_counter() - start))
            )

    def _await_change(
        self, shown: tuple[FeedFrame, Inference | None, Choices] | None
    ) -> tuple[FeedFrame, Inference | None, Choices] | None:
        """What to show next, or None at the close."""
        deadline = None
        with self._changed:
            while not self._closed:
                feed_frame, inference, choices = self._feed_frame, self._inference, self.choices
                if feed_frame is None:
                    self._changed.wait()
                    continue
                if inference and (
                    inference.feed_frame.segment is not feed_frame.segment
                    or inference.question != choices.question
                ):
                    inference = None
                current = shown[0] if shown and shown[0].segment is feed_frame.segment else None
                keeps_up = bool(choices.models) and self._inference_seconds < min(
                    feed_frame.interval or _PATIENCE, _PATIENCE
                )
                if (
                    inference
                    and keeps_up
                    and (current is None or inference.feed_frame.serial > current.serial)
                ):
                    return inference.feed_frame, inference, choices
                if feed_frame is not current:
                    deadline = deadline or feed_frame.arrived + _PATIENCE
                    if keeps_up and time.monotonic() >= deadline:
                        self._inference_seconds, keeps_up = (
                            _PATIENCE,
                            False,
                        )  # The next frames need not wait too.
                    if not keeps_up:
                        return feed_frame, inference, choices
                elif (feed_frame, inference, choices) != shown:
                    return feed_frame, inference, choices
                self._changed.wait(
                    None if feed_frame is current or deadline is None else deadline - time.monotonic()
                )
        return None


def _yield_to_the_picture() -> None:
    """Lowers this thread's priority, so that a heavy model cannot make the picture stutter."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            thread = threading.get_native_id()
            os.setpriority(os.PRIO_PROCESS, thread, os.getpriority(os.PRIO_PROCESS, thread) + 5)
