"""Inference and display as two stages, each on its own thread and each taking the newest frame."""

import itertools
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from detector.media.sources import Photo, Source, Video
from detector.pipeline.detect import infer, infer_for_blur
from detector.pipeline.live.choices import Choices, Inference, Question, Scene
from detector.pipeline.live.feeds import Feed, FeedFrame, LiveFeed, Notice, PhotoFeed
from detector.pipeline.live.player import FileFeed
from detector.pipeline.live.presenter import Presenter
from detector.pipeline.live.view import View, draw_panes
from detector.system.failures import log_failure
from detector.system.hardware import inference_threads
from detector.system.threads import lower_priority
from detector.tracking.flow import FlowFrame

_FEEDS: dict[type, Any] = {Photo: PhotoFeed, Video: FileFeed}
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
        self._failed: tuple[object, Question | None] | None = None
        """The segment and the question on which a model raised an error."""
        self._reason = ""
        self._threads = [
            threading.Thread(target=self._infer_newest, name="lookonce-inference"),
            threading.Thread(target=self._display_newest, name="lookonce-display"),
        ]
        for thread in self._threads:
            thread.start()

    @property
    def failure(self) -> str:
        """Why the model gives nothing, for as long as that lasts."""
        newest = self._feed_frame
        return self._reason if newest and self._failed == (newest.segment, self.choices.question) else ""

    def open(self, source: Source | None) -> None:
        with self._changed:
            if self.feed:
                self.feed.close()
            self.feed = self._feed_frame = self._inference = None
            if source is None:
                return
            self.feed = feed = _FEEDS.get(type(source), LiveFeed)(source, self._deliver, self._notify)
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
        lower_priority()  # So that a heavy model cannot make the picture stutter.
        for number in itertools.count(1):
            with self._changed:
                self._changed.wait_for(lambda: self._closed or self._needs_inference())
                feed_frame, question = self._feed_frame, self.choices.question
                if self._closed or feed_frame is None or question is None:
                    return
            self._infer(feed_frame, question, number)

    def _needs_inference(self) -> bool:
        newest, question, last = self._feed_frame, self.choices.question, self._inference
        if newest is None or question is None or self._failed == (newest.segment, question):
            return False
        return last is None or last.feed_frame is not newest or last.question != question

    def _infer(self, feed_frame: FeedFrame, question: Question, number: int) -> None:
        start, frame = time.perf_counter(), feed_frame.frame
        threads = max(1, inference_threads() - 1)
        is_moving = not isinstance(feed_frame.source, Photo)
        infer_with = partial(infer_for_blur, live=is_moving) if question.blur else infer
        try:
            candidates = [
                infer_with(model, [frame.picture], question.settings, threads, question.keep_output)[0]
                for model in question.models
            ]
            inference = Inference(feed_frame, FlowFrame.of(frame), question, tuple(candidates), number)
        except Exception as error:  # The window must outlive any model.
            hidden = ", so the picture is hidden" if self.choices.blurs else ""
            reason = f"The model failed{hidden} ({log_failure(error)}). Try another model or input size."
            with self._changed:
                self._failed, self._reason = (feed_frame.segment, question), reason
                self._changed.notify_all()
            return
        seconds = time.perf_counter() - start
        with self._changed:
            self._inference = inference
            # Quick to believe that a model keeps up, since its first call is always slow.
            self._inference_seconds = min(seconds, 0.8 * self._inference_seconds + 0.2 * seconds)
            self._changed.notify_all()

    def _display_newest(self) -> None:
        scene: Scene | None = None
        while scene := self._await_change(scene):
            start = time.perf_counter()
            try:
                drawing = self.presenter.present(scene)
                panes = draw_panes(drawing, scene.choices)
            except Exception as error:
                self._notify(Notice(f"Could not draw the frame ({log_failure(error)})."))
                continue
            self._show(View(*scene, drawing, panes, 1000 * (time.perf_counter() - start)))

    def _await_change(self, shown: Scene | None) -> Scene | None:
        """What to show next, or None at the close."""
        waiting_since = None
        with self._changed:
            while not self._closed:
                newest = self._feed_frame
                scene = self._next_scene(newest, shown) if newest else shown
                if scene is not None and scene != shown:
                    return scene
                if newest is None or scene is not None or self.choices.only_examined_frames:
                    self._changed.wait()
                    continue
                waiting_since = waiting_since or newest.arrived
                remaining = waiting_since + _PATIENCE - time.perf_counter()
                if remaining > 0:
                    self._changed.wait(remaining)
                else:  # The model has turned slow, so neither this frame nor the next ones wait for it.
                    self._inference_seconds = _PATIENCE
        return None

    def _next_scene(self, newest: FeedFrame, shown: Scene | None) -> Scene | None:
        """None while the newest frame waits for its own boxes."""
        choices, inference = self.choices, self._inference
        if choices.job is None or self._failed == (newest.segment, choices.question):
            return Scene(newest, None, replace(choices, job=None, wants_blur=choices.blurs))
        if inference and (inference.feed_frame.segment, inference.question) != (
            newest.segment,
            choices.question,
        ):
            inference = None
        on_screen = shown.feed_frame if shown and shown.feed_frame.segment is newest.segment else None
        is_current = inference is not None and (
            on_screen is None or inference.feed_frame.serial >= on_screen.serial
        )

        if choices.only_examined_frames:  # However slowly they come.
            if inference and is_current:
                return Scene(inference.feed_frame, inference, choices)
            if shown and (shown.choices.blurs or not choices.blurs):
                return None
            return Scene(on_screen or newest, None, choices)

        keeps_up = self._inference_seconds < min(newest.interval or _PATIENCE, _PATIENCE)
        if keeps_up and inference and is_current and inference.feed_frame is not on_screen:
            return Scene(inference.feed_frame, inference, choices)
        if keeps_up and newest is not on_screen:
            return None
        return Scene(newest, inference, choices)
