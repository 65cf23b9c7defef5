"""`lookonce evaluate`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from detector.commands import options
from detector.commands.terminal import out, progress_bar
from detector.settings import SCORING
from detector.system.progress import Progress


def evaluate(
    data: Annotated[Path, Argument(help="A COCO, VOC or YOLO data set: its folder or annotation file.")],
    split: options.SplitOption = None,
    results: Annotated[
        Path | None, Option(help="Score this COCO results file instead of running a model.")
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
    nms: options.NmsOption = "greedy",
    across_classes: options.AcrossClassesOption = False,
    multi_scale: options.MultiScaleOption = False,
    tiles: options.TilesOption = False,
) -> None:
    """Score a model against a labelled data set."""
    from detector.commands.printing import print_evaluation
    from detector.datasets.reader import read_for_scoring
    from detector.evaluation.dataset_comparison import DatasetComparison
    from detector.evaluation.model_result import evaluate_models, score_results
    from detector.models.loader import load_model
    from detector.report.output import ReportFiles

    chosen = options.chosen(
        classes,
        size=size,
        conf=conf,
        iou=iou,
        nms=nms,
        across_classes=across_classes,
        multi_scale=multi_scale,
        tiles=tiles,
    )
    settings, files = replace(SCORING, **chosen), ReportFiles(json, report)
    files.check(overwrite, data, results)
    dataset = read_for_scoring(data, split, with_images=not results)
    if results:
        model_result = score_results(results, dataset, settings.classes, conf or 0)
    else:
        with progress_bar("Evaluating") as update:
            (model_result,) = evaluate_models(
                [load_model(model, device)], dataset, settings, Progress(update=update)
            )
    comparison = DatasetComparison.of(dataset, [model_result])
    speed = (
        f", at size {model_result.size}: {model_result.milliseconds:.1f} ms an image"
        if model_result.milliseconds
        else ""
    )
    out.print(f"{model_result.name} on {dataset.title}{speed}")
    print_evaluation(model_result.evaluation)
    for note in comparison.class_notes:
        out.print(note)
    files.write(comparison, with_images=not results)
