"""`lookonce compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from detector.commands import options
from detector.commands.terminal import out, progress_bar
from detector.errors import UserError
from detector.system.progress import Progress


def compare(
    data: Annotated[Path, Argument(help="A labelled data set, or a video.")],
    model: options.ModelsOption = None,
    split: options.SplitOption = None,
    json: options.JsonOption = None,
    report: options.ReportOption = None,
    overwrite: options.OverwriteOption = False,
    size: options.SizeOption = None,
    conf: options.ConfOption = None,
    iou: options.IouOption = None,
    classes: options.ClassesOption = None,
    device: options.DeviceOption = "cpu",
) -> None:
    """Compare models on the same images, with one scorer. One --model is compared with nano."""
    from detector.commands.printing import print_dataset_comparison, print_video_comparison
    from detector.evaluation import comparison
    from detector.evaluation.video_comparison import VideoComparison
    from detector.models.loader import load_models
    from detector.report.output import ReportFiles
    from detector.system.files import unused_name

    if not model:
        raise UserError("There is nothing to compare. Give --model A --model B.")
    if not (json or report):
        report = unused_name(Path("comparison.html"))
    files = ReportFiles(json, report)
    files.check(overwrite, data)
    models = load_models(model if len(model) > 1 else ["nano", *model], device)
    with progress_bar("Comparing") as update:
        chosen = options.chosen(classes, size=size, conf=conf, iou=iou)
        outcome = comparison.compare(data, models, chosen, Progress(update=update), split)
    if isinstance(outcome, VideoComparison):
        print_video_comparison(outcome)
    else:
        print_dataset_comparison(outcome)
    files.write(outcome)
    if files.page:
        out.print(f"The report is {files.page}")
