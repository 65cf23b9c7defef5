"""Two models on a video without labels: how far they agree, and where they do not."""

from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import Any

from detector.classes import align
from detector.errors import UserError
from detector.evaluation.dataset_comparison import FIGURES_VERSION
from detector.evaluation.model_result import TIMING_SECONDS
from detector.media.reader import open_source
from detector.media.sources import Video
from detector.ops.matching import Tally, agree
from detector.pipeline.job import Job
from detector.pipeline.run import run_video
from detector.pipeline.timing import time_models
from detector.result import Result
from detector.system.progress import Progress

_WORST = 8
_APART_SECONDS = 1.0


@dataclass
class VideoComparison:
    path: Path
    names: list[str]
    unshared_classes: list[list[str]]
    milliseconds: list[float] = field(default_factory=list)
    frames: int = 0
    tally: Tally = field(default_factory=Tally)
    by_second: dict[int, Tally] = field(default_factory=dict)
    both: Counter[str] = field(default_factory=Counter)
    only: tuple[Counter[str], Counter[str]] = field(default_factory=lambda: (Counter(), Counter()))
    worst: list[tuple[int, tuple[Result, ...]]] = field(default_factory=list)
    """Counts of disagreements with their frames, most first, no two from one moment."""
    warnings: list[str] = field(default_factory=list)

    @property
    def verdict(self) -> str:
        if self.tally.share is None:
            return "Neither model found anything of the classes that both know."
        first, second = (
            f"{counts.total():,} only by {name}" for counts, name in zip(self.only, self.names, strict=True)
        )
        return (
            f"The models agree on {self.tally.share:.0%} of objects over {self.frames:,} frames: "
            f"{self.tally.both:,} found by both, {first} and {second}."
        )

    @property
    def class_notes(self) -> list[str]:
        pairs = zip(self.names, self.unshared_classes, strict=True)
        return [
            f"Not compared, because only {name} knows them: {', '.join(classes)}."
            for name, classes in pairs
            if classes
        ]

    @property
    def by_class(self) -> list[tuple[str, int, int, int]]:
        """Label, and objects found by both, only by the first and only by the second."""
        totals = self.both + self.only[0] + self.only[1]
        return [
            (label, self.both[label], self.only[0][label], self.only[1][label])
            for label, _ in totals.most_common()
        ]

    def figures(self) -> dict[str, Any]:
        return {
            "version": FIGURES_VERSION,
            "video": str(self.path),
            "frames": self.frames,
            "agreement": self.tally.share,
            "both": self.tally.both,
            "models": [
                {"model": name, "milliseconds": time, "only": only.total(), "unshared_classes": unshared}
                for name, time, only, unshared in zip(
                    self.names, self.milliseconds, self.only, self.unshared_classes, strict=True
                )
            ],
            "classes": {label: {"both": both, "only": only} for label, both, *only in self.by_class},
            "worst_times": [results[0].time for _, results in self.worst],
        }

    def add(self, results: tuple[Result, ...]) -> None:
        first, second = (result.detections for result in results)
        agreement, time = agree(first, second), results[0].time
        self.frames += 1
        self.tally.add(agreement)
        self.by_second.setdefault(int(time), Tally()).add(agreement)
        self.both.update(first[agreement.paired].labels)
        self.only[0].update(first[agreement.only[0]].labels)
        self.only[1].update(first.names[row] for row in align(second[agreement.only[1]].labels, first.names))
        neighbours = [entry for entry in self.worst if time - entry[1][0].time < _APART_SECONDS]
        if agreement.disagreements > max((count for count, _ in neighbours), default=0):
            others = [entry for entry in self.worst if entry not in neighbours]
            self.worst = sorted([*others, (agreement.disagreements, results)], key=lambda entry: -entry[0])[
                :_WORST
            ]


def compare_on_video(video: Video, job: Job, progress: Progress) -> VideoComparison:
    if len(job.models) != 2:
        raise UserError("A video is compared between two models. Give --model twice.")
    first, second = (model.info.names for model in job.models)
    unshared = [list(compress(a, align(a, b) < 0)) for a, b in ((first, second), (second, first))]
    if len(unshared[0]) == len(first):
        raise UserError(f"{job.title} have no class in common. Choose models that do.")
    comparison = VideoComparison(video.path, job.captions, unshared)
    with open_source(video) as reader, closing(run_video(job, reader.frames)) as stream:
        for results in stream:
            comparison.add(results)
            progress.check_in(comparison.frames, reader.frame_count)
    comparison.warnings = reader.warnings
    timings = time_models(job, [results[0].source.picture], TIMING_SECONDS)
    comparison.milliseconds = [timing.call for timing in timings]
    return comparison
