"""The files that `evaluate` and `compare` write."""

from dataclasses import dataclass
from pathlib import Path

from detector.evaluation.dataset_comparison import DatasetComparison
from detector.evaluation.video_comparison import VideoComparison
from detector.system.files import json_bytes
from detector.system.outputs import Claims, Output


@dataclass(frozen=True)
class ReportFiles:
    figures: Output | None
    page: Output | None

    @classmethod
    def claim(cls, claims: Claims, figures: Path | None, page: Path | None) -> "ReportFiles":
        return cls(claims.file(figures) if figures else None, claims.file(page) if page else None)

    def write(self, comparison: DatasetComparison | VideoComparison, with_images: bool = True) -> None:
        if self.figures:
            self.figures.save(json_bytes(comparison.figures()))
        if self.page:
            from detector.report.page import render

            self.page.save(render(comparison, with_images).encode(errors="backslashreplace"))
