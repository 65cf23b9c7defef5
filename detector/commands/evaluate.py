"""`lookonce evaluate`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from detector.commands import options
from detector.commands.terminal import out, progress_bar
from detector.errors import UserError
from detector.settings import SCORING
from detector.system.progress import Progress


def evaluate(
    data: Annotated[Path, Argument(help="A COCO, VOC or YOLO data set: its folder or annotation file.")],
    split: options.SplitOption = None,
    results: Annotated[
        Path | None, Option(metavar="FILE", help="Score this COCO results file instead of running a model.")
    ] = None,
    json: options.JsonOption = None,
    report: options.ReportOption = None,
    overwrite: options.OverwriteOption = False,
    model: options.ModelOption = "nano",
    size: options.SizeOption = None,
    conf: options.ConfOption = None,
    iou: options.IouOption = None,
    classes: options.ClassesOption = None,
    device: options.DeviceOption = "cpu",
    float32: options.Float32Option = False,
    nms: options.NmsOption = "greedy",
    across_classes: options.AcrossClassesOption = False,
    multi_scale: options.MultiScaleOption = False,
    tiles: options.TilesOption = False,
) -> None:
    """Measure a model's mAP on a labelled data set.

    lookonce evaluate my-data --model run
    lookonce evaluate my-data --split test --report report.html
    """
    from detector.commands.printing import print_evaluation
    from detector.datasets.reader import read_for_scoring
    from detector.evaluation.comparison import compare_on_dataset
    from detector.evaluation.dataset_comparison import DatasetComparison
    from detector.evaluation.leakage import unseen_part
    from detector.evaluation.model_result import score_results
    from detector.models.loader import load_model
    from detector.pipeline.job import Job
    from detector.pipeline.options import class_names
    from detector.report.output import ReportFiles
    from detector.system.outputs import Claims

    for_the_model = {
        "size": size,
        "iou": iou,
        "nms": None if nms == SCORING.nms else nms,
        "across_classes": across_classes or None,
        "multi_scale": multi_scale or None,
        "tiles": tiles or None,
    }
    if results and (given := [name for name, value in for_the_model.items() if value is not None]):
        raise UserError(f"A results file is scored as it is. Leave --{given[0].replace('_', '-')} out.")

    with Claims(overwrite, [data, results]) as claims:
        files = ReportFiles.claim(claims, json, report)
        dataset = read_for_scoring(data, split, with_images=not results)
        claims.protect(dataset.label_files)
        if results:
            wanted = class_names("classes", classes, dataset.names) if classes else None
            scored = score_results(results, dataset, wanted, replace(SCORING, conf=conf or 0).conf)
            comparison = DatasetComparison.of(dataset, [scored], unseen_part(dataset, [], bool(split))[1])
        else:
            job = Job.of(
                [load_model(model, device, float32)], SCORING, conf=conf, classes=classes, **for_the_model
            )
            with progress_bar("Evaluating") as update:
                comparison = compare_on_dataset(dataset, job, Progress(update=update), bool(split))
        files.write(comparison, with_images=not results)

    (result,) = comparison.results
    speed = f", at size {result.size}: {result.milliseconds:.1f} ms an image" if result.milliseconds else ""
    out.print(f"{result.name} on {comparison.dataset.title}{speed}", *comparison.dataset.notes, sep="\n")
    print_evaluation(result.evaluation)
    for note in (*comparison.class_notes, *comparison.caveats):
        out.print(note)
