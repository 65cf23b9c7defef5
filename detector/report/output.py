"""The files that `evaluate` and `compare` write."""

from dataclasses import dataclass
from pathlib import Path

from detector.evaluation.dataset_comparison import DatasetComparison
from detector.evaluation.video_comparison import VideoComparison
from detector.system.files import check_output, write_json, write_text


@dataclass(frozen=True)
class ReportFiles:
    figures: Path | None
    page: Path | None

    def check(self, overwrite: bool, *sources: Path | None) -> None:
        taken = [source for source in sources if source]
        for path in filter(None, (self.figures, self.page)):
            check_output(path, overwrite=overwrite, sources=taken)
            taken.append(path)

    def write(self, outcome: DatasetComparison | VideoComparison, with_images: bool = True) -> None:
        if self.figures:
            write_json(self.figures, outcome.figures())
        if self.page:
            from detector.report.page import render

            write_text(self.page, render(outcome, with_images))
