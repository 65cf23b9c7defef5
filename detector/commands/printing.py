"""Tables of results in the terminal."""

from detector.commands.table import print_table
from detector.commands.terminal import out
from detector.evaluation.dataset_comparison import DatasetComparison
from detector.evaluation.diagnosis import diagnose, summary
from detector.evaluation.scoring import METRICS, Evaluation, Row
from detector.evaluation.video_comparison import VideoComparison


def print_evaluation(evaluation: Evaluation, advice: str | None = None) -> None:
    """`advice` takes the place of that which the errors suggest."""
    *rows, overall = (
        [row.name, f"{row.objects:,}", *_points(row), diagnose(row).verdict]
        for row in (*evaluation.classes.values(), evaluation.overall)
    )
    print_table(["Class", "Objects", *METRICS.values(), "Diagnosis"], rows, overall)
    out.print(f"Precision, recall and errors are at IoU 0.5 and confidence {evaluation.conf:g}.")
    out.print(advice or summary(evaluation))


def print_dataset_comparison(comparison: DatasetComparison) -> None:
    out.print(comparison.dataset.title, *comparison.dataset.notes, sep="\n")
    rows = [
        [
            result.name,
            str(result.size),
            f"{result.milliseconds:.1f}",
            *_points(result.evaluation.overall),
        ]
        for result in comparison.results
    ]
    print_table(["Model", "Size", "ms", *METRICS.values()], rows)
    out.print(*comparison.caveats, *comparison.verdicts, *comparison.class_notes, sep="\n")


def print_video_comparison(comparison: VideoComparison) -> None:
    headings = ["Class", "Both", *(f"Only {name}" for name in comparison.names)]
    print_table(headings, [[str(value) for value in row] for row in comparison.by_class])
    speeds = (
        f"{name}: {time:.1f} ms a frame"
        for name, time in zip(comparison.names, comparison.milliseconds, strict=True)
    )
    out.print(comparison.verdict, *speeds, *comparison.class_notes, *comparison.warnings, sep="\n")


def _points(row: Row) -> list[str]:
    return [f"{100 * getattr(row, key):.1f}" for key in METRICS]
