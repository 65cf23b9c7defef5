"""Finding where two models disagree, and writing the report on them."""

from pathlib import Path

from PyQt6.QtWidgets import QWidget

from detector.media.sources import Video
from detector.pipeline.job import Job
from detector.pipeline.live.search import next_disagreement
from detector.settings import SCORING
from detector.system.outputs import Claims
from detector.system.progress import Progress
from gui.actions import action
from gui.banner import Banner
from gui.dialogs import Dialogs, open_outside
from gui.tasks import Tasks
from gui.watch.session import Session


class CompareTools:
    def __init__(
        self, parent: QWidget, session: Session, tasks: Tasks, dialogs: Dialogs, banner: Banner
    ) -> None:
        self._session, self._tasks, self._dialogs, self._banner = session, tasks, dialogs, banner
        self.video_report = action(parent, "Report on This Video…", self._report_on_video)
        self.dataset_report = action(parent, "Report on a Data Set…", self._report_on_dataset)

    def refresh(self) -> None:
        job = self._session.job
        self.video_report.setEnabled(bool(job and len(job.models) == 2 and self._session.player))
        self.dataset_report.setEnabled(job is not None)

    def find_disagreement(self) -> None:
        player, view, job = self._session.player, self._session.view, self._session.job
        if not (player and view and job):
            return
        player.play(False)

        def search(progress: Progress) -> float | None:
            return next_disagreement(player.source.path, view.feed_frame.frame.time, job, progress)

        def show(time: float | None) -> None:
            if time is None:
                self._banner.show_news("The models agree from here to the end.")
            else:
                player.seek(time)

        self._tasks.start("Looking for the next disagreement", search, show)

    def _report_on_video(self) -> None:
        source, job = self._session.source, self._session.job
        if isinstance(source, Video) and job:
            self._report(source.path, job.only_boxes_and_blur())

    def _report_on_dataset(self) -> None:
        job = self._session.job
        if job and (folder := self._dialogs.folder("Choose a data set")):
            # A data set is scored at the evaluator's own thresholds, not the sliders'.
            self._report(folder, Job.of(job.models, SCORING, size=job.settings.size, blur=job.blur))

    def _report(self, data: Path, job: Job) -> None:
        path = self._dialogs.new_file("Save the report", "comparison.html", "Web pages (*.html)")
        if not path:
            return

        def work(progress: Progress) -> None:
            from detector.datasets.reader import read_for_scoring
            from detector.evaluation.comparison import compare_on_dataset
            from detector.evaluation.video_comparison import compare_on_video
            from detector.report.output import ReportFiles

            with Claims(sources=[data]) as claims:
                files = ReportFiles(None, claims.file(path, replace=True))
                if data.is_dir():
                    files.write(compare_on_dataset(read_for_scoring(data), job, progress))
                else:
                    files.write(compare_on_video(Video(data), job, progress))

        def done(_: None) -> None:
            self._banner.show_news(f"Saved {path}")
            open_outside(path)

        self._tasks.start(f"Comparing on {data.name}", work, done)
