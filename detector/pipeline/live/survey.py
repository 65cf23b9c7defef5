"""Going through every frame of the file on show, in the background, exactly as `annotate` does."""

import threading
from bisect import bisect_left
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace

import numpy as np

from detector.arrays import Floats
from detector.media.reader import open_source
from detector.media.sources import Video
from detector.pipeline.analysis import Analysis
from detector.pipeline.job import Job
from detector.pipeline.run import Results, run_video
from detector.system.failures import explain
from detector.system.threads import lower_priority
from detector.tracking.counting import Count

_SETTLING_SECONDS = 0.3
"""A slider that is being dragged starts a survey at every step, and only the last should run."""
_SAME_TIME, _WAITING_SECONDS = 1e-3, 0.1


class Survey:
    """Playing speed, seeking and a slow model change nothing in what it counts."""

    def __init__(self, video: Video, job: Job, must_wait: Callable[[], bool]) -> None:
        self.video, self.job, self._must_wait = video, job, must_wait
        self.analyses = [Analysis() for _ in job.models]
        self.finished = False
        self.failure: str | None = None
        self._times: list[float] = []
        self._blurred: list[Floats] = []
        self._stop = threading.Event()
        self.thread = threading.Thread(target=self._run, name="lookonce-survey")
        self.thread.start()

    def stop(self) -> None:
        self._stop.set()

    def applied_to(self, results: Results) -> Results:
        """With the counts up to their frame, and the blur that looking ahead found for it."""
        time = results[0].time
        at = bisect_left(self._times, time - _SAME_TIME)
        is_known = at < len(self._times) and self._times[at] <= time + _SAME_TIME
        applied = []
        for result, analysis in zip(results, self.analyses, strict=True):
            none_yet = tuple(Count(count.region, count.picture_size) for count in result.counts)
            applied.append(replace(result, counts=analysis.counts_at(time) or none_yet, crossings=()))
        if is_known:
            applied[0] = replace(applied[0], blurred=np.concatenate([applied[0].blurred, self._blurred[at]]))
        return tuple(applied)

    def _run(self) -> None:
        lower_priority(10)
        if self._stop.wait(_SETTLING_SECONDS):
            return
        try:
            with open_source(self.video) as reader, closing(run_video(self.job, reader.frames)) as stream:
                for results in stream:
                    while self._must_wait() and not self._stop.wait(_WAITING_SECONDS):
                        pass
                    if self._stop.is_set():
                        return
                    self._add(results)
            self.finished = True
        except Exception as error:  # The window must outlive any model and any file.
            self.failure = explain(error)

    def _add(self, results: Results) -> None:
        for result, analysis in zip(results, self.analyses, strict=True):
            analysis.add(result)
        if self.job.blur:
            self._blurred.append(results[0].blurred.astype(np.float32))
            self._times.append(results[0].time)
