"""What `evaluate` and `compare` found on a data set, as figures and as sentences."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from detector.arrays import Pixels
from detector.datasets.dataset import Dataset
from detector.drawing.compose import blurred_rgb
from detector.evaluation.bootstrap import FEWEST_IMAGES, Difference, paired_difference
from detector.evaluation.diagnosis import diagnose, summary
from detector.evaluation.model_result import ModelResult
from detector.evaluation.scoring import Row
from detector.media.photos import read_image
from detector.media.picture import Frame, Still
from detector.pipeline.job import Job
from detector.pipeline.run import run_photo
from detector.system.wording import listed

FIGURES_VERSION = 1


@dataclass(frozen=True, eq=False)
class DatasetComparison:
    dataset: Dataset
    results: Sequence[ModelResult]
    differences: Sequence[Difference]
    """Of each later model from the first."""
    caveats: Sequence[str]
    """Why the scores say little about new photos. With any, no difference is called real."""
    job: Job | None = None

    @classmethod
    def of(
        cls, dataset: Dataset, results: Sequence[ModelResult], caveats: Sequence[str], job: Job | None = None
    ) -> "DatasetComparison":
        first, *others = (result.evaluation for result in results)
        differences = [paired_difference(first, other, len(dataset.samples)) for other in others]
        if caveats:
            differences = [replace(each, real=False) for each in differences]
        return cls(dataset, results, differences, caveats, job)

    def photo(self, row: int) -> Pixels:
        """A sample as the report may show it."""
        pixels = read_image(self.dataset.samples[row].image)
        if self.job and self.job.blur:
            return blurred_rgb(*run_photo(self.job, Frame(Still(pixels))))
        return pixels

    @property
    def verdicts(self) -> list[str]:
        return [
            self._verdict(result, gap) for result, gap in zip(self.results[1:], self.differences, strict=True)
        ]

    def _verdict(self, result: ModelResult, gap: Difference) -> str:
        if self.caveats:
            meaning = "These scores cannot show which model is better."
        elif gap.real:
            meaning = "The difference is real."
        elif len(self.dataset.samples) < FEWEST_IMAGES:
            meaning = "There are too few images to say whether the difference is real."
        else:
            meaning = "The difference may be chance."
        return (
            f"{result.name} scores {100 * gap.value:+.1f} COCO AP against {self.results[0].name} "
            f"(95% interval {100 * gap.low:+.1f} to {100 * gap.high:+.1f}). {meaning}"
        )

    @property
    def class_notes(self) -> list[str]:
        notes = []
        for result in self.results:
            if result.unknown_classes:
                notes.append(
                    f"Not scored, because {result.name} has no such class: "
                    f"{', '.join(result.unknown_classes)}."
                )
            if extra := result.extra_classes:
                notes.append(f"Not in the data set, of {result.name}'s classes: {listed(extra, 6)}.")
        return notes

    def figures(self) -> dict[str, Any]:
        dataset = self.dataset
        about = {
            "version": FIGURES_VERSION,
            "data": str(dataset.path),
            "split": dataset.split,
            "images": len(dataset.samples),
            "model_labelled": dataset.model_labelled,
            "notes": [*self.caveats, *dataset.notes],
        }
        models = [_model_figures(result) for result in self.results]
        if len(models) == 1:
            return about | models[0]
        return about | {"models": models, "coco_ap_differences": [asdict(gap) for gap in self.differences]}


def _row_figures(row: Row) -> dict[str, Any]:
    return {key: value for key, value in asdict(row).items() if key != "name"}


def _model_figures(result: ModelResult) -> dict[str, Any]:
    evaluation = result.evaluation
    return {
        "model": result.name,
        "size": result.size,
        "milliseconds": result.milliseconds,
        **_row_figures(evaluation.overall),
        **evaluation.coco_details,
        "best_f1": evaluation.best_f1,
        "best_f1_conf": evaluation.best_f1_conf,
        "diagnosis": summary(evaluation),
        "unscored_classes": result.unknown_classes,
        "extra_model_classes": result.extra_classes,
        "classes": {
            row.name: _row_figures(row) | {"diagnosis": diagnose(row).finding}
            for row in evaluation.classes.values()
        },
    }
