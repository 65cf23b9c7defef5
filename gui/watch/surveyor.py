"""Keeping a survey of the file on show, for as long as something needs one."""

import math
from collections.abc import Callable
from dataclasses import replace

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from detector.media.sources import Video
from detector.pipeline.analysis import Analysis
from detector.pipeline.job import Job
from detector.pipeline.live.survey import Survey
from detector.system.wording import clock
from detector.tracking.counting import Count
from gui.watch.session import Session

_POLL_MILLISECONDS = 200


class Surveyor(QObject):
    """A survey keeps the processor busy, so plain watching starts none."""

    advanced = pyqtSignal()
    failed = pyqtSignal(str)

    def __init__(self, session: Session, must_wait: Callable[[], bool]) -> None:
        """`must_wait` is asked on the survey's thread, and holds it for work that the user is waiting for."""
        super().__init__()
        self._session, self._must_wait = session, must_wait
        self.survey: Survey | None = None
        self._stopped: list[Survey] = []
        self._asked_for: object = None
        """The source on which the user has asked for a moment."""
        self._poll = QTimer(self)
        self._poll.timeout.connect(self._look)
        session.preferences_changed.connect(self._suit)

    @property
    def analysis(self) -> Analysis | None:
        """The first model's."""
        return self.survey.analyses[0] if self.survey else None

    @property
    def running(self) -> bool:
        return self._poll.isActive()

    @property
    def counts_note(self) -> str:
        """What to know about the counts on show."""
        analysis = self.analysis
        if analysis is None:
            return self._session.engine.presenter.pace.warning or ""
        if too_slow := analysis.pace.warning:
            return too_slow
        if self.survey and self.survey.finished:
            return ""
        return f"Counted up to {clock(analysis.time)}{' so far' if self.running else ', where it failed'}."

    @property
    def totals(self) -> tuple[Count, ...]:
        """Of the whole file, once they are known."""
        return self.survey.analyses[0].counts_at(math.inf) if self.survey and self.survey.finished else ()

    def ask(self) -> None:
        self._asked_for = self._session.source
        self._suit()

    def close(self) -> None:
        self._replace(None)
        for survey in self._stopped:
            survey.thread.join()

    def _suit(self) -> None:
        source, job = self._session.source, self._session.job
        if not (isinstance(source, Video) and job and (self._asked_for is source or _needs_survey(job))):
            self._replace(None)
            return
        job = replace(job, blur_areas=(), boxes=True, overlay=False)  # These change only what is drawn.
        if self.survey is None or (self.survey.video, self.survey.job) != (source, job):
            self._replace(Survey(source, job, self._must_wait))

    def _replace(self, survey: Survey | None) -> None:
        if survey is self.survey:
            return
        if self.survey:
            self.survey.stop()
            self._stopped = [each for each in (*self._stopped, self.survey) if each.thread.is_alive()]
        self.survey = survey
        self._session.engine.choose(survey=survey, surveyed_frames=0)
        if survey:
            self._poll.start(_POLL_MILLISECONDS)
        else:
            self._poll.stop()
        self.advanced.emit()

    def _look(self) -> None:
        assert self.survey
        if not self.survey.thread.is_alive():
            self._poll.stop()
            if self.survey.failure:
                self.failed.emit(f"The rest of the file could not be analysed. {self.survey.failure}")
        self._session.engine.choose(surveyed_frames=self.survey.analyses[0].frames)
        self.advanced.emit()


def _needs_survey(job: Job) -> bool:
    return bool(job.regions or job.blur or job.settings.classes)
