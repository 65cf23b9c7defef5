"""`lookonce compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from detector.commands import options
from detector.commands.terminal import out, progress_bar
from detector.errors import UserError
from detector.watcher import Watcher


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
    from detector.commands.printing import print_findings, print_footage
    from detector.evaluation import comparison
    from detector.evaluation.footage import Footage
    from detector.files import unused_name
    from detector.models.loader import load_models
    from detector.report.output import ReportFiles

    if not model:
        raise UserError("There is nothing to compare. Give --model A --model B.")
    if not (json or report):
        report = unused_name(Path("comparison.html"))
    files = ReportFiles(json, report)
    files.check(overwrite, data)
    models = load_models(model if len(model) > 1 else ["nano", *model], device)
    with progress_bar("Comparing") as progress:
        chosen = options.chosen(classes, size=size, conf=conf, iou=iou)
        outcome = comparison.compare(data, models, chosen, Watcher(progress=progress), split)
    if isinstance(outcome, Footage):
        print_footage(outcome)
    else:
        print_findings(outcome)
    files.write(outcome)
    if files.page:
        out.print(f"The report is {files.page}")
