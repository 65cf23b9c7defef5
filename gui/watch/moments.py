"""Jumping to what a survey has found, and marking a stretch to export."""

import math
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from PyQt6.QtWidgets import QWidget

from detector.drawing.palette import class_colours
from detector.pipeline.analysis import Analysis
from detector.system.wording import clock
from gui.actions import action
from gui.banner import Banner
from gui.watch.session import Session
from gui.watch.sketch import Sketch
from gui.watch.surveyor import Surveyor
from gui.watch.timeline import Timeline

_SAME_TIME = 2e-3


class Moments:
    def __init__(
        self,
        parent: QWidget,
        session: Session,
        surveyor: Surveyor,
        timeline: Timeline,
        sketch: Sketch,
        banner: Banner,
    ) -> None:
        self._session, self._surveyor, self._timeline = session, surveyor, timeline
        self._sketch, self._banner = sketch, banner
        self._waiting: Callable[[], None] | None = None
        """A jump to where the survey has not yet been."""
        self.next = action(parent, "Next Appearance or Crossing", partial(self._to_event, True), "N")
        self.previous = action(
            parent, "Previous Appearance or Crossing", partial(self._to_event, False), "Shift+N"
        )
        self.next_check = action(parent, "Next Blur to Check", partial(self._to_check, True), "R")
        self.previous_check = action(
            parent, "Previous Blur to Check", partial(self._to_check, False), "Shift+R"
        )
        self.mark_start = action(parent, "Set In Point", self._mark_start, "I")
        self.mark_end = action(parent, "Set Out Point", self._mark_end, "O")
        self.unmark = action(parent, "Clear In and Out Points", partial(self._mark, 0.0, math.inf), "X")
        jumps = [self.next, self.previous, self.next_check, self.previous_check]
        self.commands = [*jumps, None, self.mark_start, self.mark_end, self.unmark]
        surveyor.advanced.connect(self._follow_survey)
        session.opened.connect(self._start_afresh)

    def refresh(self) -> None:
        job = self._session.job
        for command in filter(None, self.commands):
            command.setEnabled(bool(job and self._session.player))
        for command in (self.next_check, self.previous_check):
            command.setEnabled(bool(job and job.blur and self._session.player))

    def cancel(self) -> None:
        self._waiting = None

    def _start_afresh(self) -> None:
        self.cancel()
        self._timeline.show_stretch(*self._session.stretch)

    def _follow_survey(self) -> None:
        names = self._surveyor.survey.job.class_names if self._surveyor.survey else ()
        self._timeline.show_analysis(self._surveyor.analysis, class_colours(names))
        waiting, self._waiting = self._waiting, None
        if waiting:
            self._banner.stop_waiting()
            waiting()

    def _to_event(self, forward: bool) -> None:
        self._jump(lambda analysis: analysis.events, forward, lambda _: None)

    def _to_check(self, forward: bool) -> None:
        self._jump(
            lambda analysis: [each.time for each in analysis.reviewer.moments], forward, self._point_out
        )

    def _jump(
        self, times_in: Callable[[Analysis], Iterable[float]], forward: bool, then: Callable[[float], None]
    ) -> None:
        self._surveyor.ask()
        player, analysis, now = self._session.player, self._surveyor.analysis, self._session.time
        if player is None or analysis is None:
            return
        player.play(False)
        ahead = [time for time in times_in(analysis) if (time - now if forward else now - time) > _SAME_TIME]
        if self._surveyor.running and not (ahead if forward else analysis.time >= now):
            self._waiting = partial(self._jump, times_in, forward, then)
            self._banner.show_waiting(
                f"Looking through the file, now at {clock(analysis.time)}. Esc cancels."
            )
        elif ahead:
            time = min(ahead) if forward else max(ahead)
            player.seek(time)
            then(time)
        else:
            self._banner.show_news(f"There is none {'after' if forward else 'before'} this.")

    def _point_out(self, time: float) -> None:
        analysis, view = self._surveyor.analysis, self._session.view
        if analysis and view:
            moments = analysis.reviewer.moments
            number, moment = min(enumerate(moments, start=1), key=lambda each: abs(each[1].time - time))
            self._sketch.highlight = time, moment.box / np.tile(view.feed_frame.frame.picture.size, 2)
            self._banner.show_news(
                f"{number} of {len(moments)}: {moment.explanation}. Step with the arrow keys, "
                "and press B to blur what was missed."
            )

    def _mark_start(self) -> None:
        now, (_, end) = self._session.time, self._session.stretch
        self._mark(now, end if end > now else math.inf)

    def _mark_end(self) -> None:
        if view := self._session.view:
            frame, (start, _) = view.feed_frame.frame, self._session.stretch
            end = frame.time + frame.duration  # The frame on show is the last one in.
            self._mark(start if start < end else 0.0, end)

    def _mark(self, start: float, end: float) -> None:
        self._session.stretch = start, end
        self._timeline.show_stretch(start, end)
        until = "the end" if end == math.inf else clock(end)
        self._banner.show_news(f"Exports now go from {clock(start)} to {until}.")
