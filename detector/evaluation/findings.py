"""What `evaluate` and `compare` found on a data set, as figures and as sentences."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from detector.datasets.dataset import Dataset
from detector.evaluation.bootstrap import FEWEST_IMAGES, Difference, paired_difference
from detector.evaluation.diagnosis import diagnose, summary
from detector.evaluation.scoring import Row
from detector.evaluation.trial import Trial

FIGURES_VERSION = 1


@dataclass(frozen=True, eq=False)
class Findings:
    dataset: Dataset
    trials: Sequence[Trial]
    differences: Sequence[Difference]
    """Of each later model from the first."""

    @classmethod
    def of(cls, dataset: Dataset, trials: Sequence[Trial]) -> "Findings":
        first, *others = (trial.evaluation for trial in trials)
        return cls(
            dataset, trials, [paired_difference(first, other, len(dataset.samples)) for other in others]
        )

    @property
    def verdicts(self) -> list[str]:
        return [
            self._verdict(trial, gap) for trial, gap in zip(self.trials[1:], self.differences, strict=True)
        ]

    def _verdict(self, trial: Trial, gap: Difference) -> str:
        if gap.real:
            meaning = "The difference is real."
        elif len(self.dataset.samples) < FEWEST_IMAGES:
            meaning = "There are too few images to say whether the difference is real."
        else:
            meaning = "The difference may be chance."
        return (
            f"{trial.name} scores {100 * gap.value:+.1f} COCO AP against {self.trials[0].name} "
            f"(95% interval {100 * gap.low:+.1f} to {100 * gap.high:+.1f}). {meaning}"
        )

    @property
    def class_notes(self) -> list[str]:
        notes = []
        for trial in self.trials:
            if trial.unknown_classes:
                notes.append(
                    f"Not scored, because {trial.name} has no such class: {', '.join(trial.unknown_classes)}."
                )
            if extra := trial.extra_classes:
                listed = ", ".join(extra[:6]) + f" and {len(extra) - 6} more" * (len(extra) > 6)
                notes.append(f"Not in the data set, of {trial.name}'s classes: {listed}.")
        return notes

    def figures(self) -> dict[str, Any]:
        dataset = self.dataset
        about = {
            "version": FIGURES_VERSION,
            "data": str(dataset.path),
            "split": dataset.split,
            "images": len(dataset.samples),
        }
        models = [_trial_figures(trial) for trial in self.trials]
        if len(models) == 1:
            return about | models[0]
        return about | {"models": models, "coco_ap_differences": [asdict(gap) for gap in self.differences]}


def _row_figures(row: Row) -> dict[str, Any]:
    return {key: value for key, value in asdict(row).items() if key != "name"}


def _trial_figures(trial: Trial) -> dict[str, Any]:
    evaluation = trial.evaluation
    return {
        "model": trial.name,
        "size": trial.size,
        "milliseconds": trial.milliseconds,
        **_row_figures(evaluation.overall),
        **evaluation.coco_details,
        "best_f1": evaluation.best_f1,
        "best_f1_conf": evaluation.best_f1_conf,
        "diagnosis": summary(evaluation),
        "unscored_classes": trial.unknown_classes,
        "extra_model_classes": trial.extra_classes,
        "classes": {
            row.name: _row_figures(row) | {"diagnosis": diagnose(row).finding}
            for row in evaluation.classes.values()
        },
    }
