"""`lookonce compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from detector.commands import options
from detector.commands.terminal import out, progress_bar
from detector.errors import UserError
from detector.settings import SCORING, Settings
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
    float32: options.Float32Option = False,
) -> None:
    """Compare models on a data set or a video.

    A single --model is compared with nano.

    lookonce compare my-data --model run --model yolo11n.pt
    lookonce compare clip.mp4 --model run --report report.html
    """
    from detector.commands.printing import print_dataset_comparison, print_video_comparison
    from detector.datasets.reader import read_for_scoring
    from detector.evaluation.comparison import compare_on_dataset, video_at
    from detector.evaluation.video_comparison import compare_on_video
    from detector.models.loader import load_models
    from detector.pipeline.job import Job
    from detector.report.output import ReportFiles
    from detector.system.files import unused_name
    from detector.system.outputs import Claims

    if not model:
        raise UserError("There is nothing to compare. Give --model A --model B.")
    video = video_at(data)
    if video and split:
        raise UserError("A video has no splits. Leave --split out.")
    if not (json or report):
        report = unused_name(Path("comparison.html"))

    with Claims(overwrite, [data]) as claims:
        files = ReportFiles.claim(claims, json, report)
        models = load_models(model if len(model) > 1 else ["nano", *model], device, float32)
        job = Job.of(models, Settings() if video else SCORING, size=size, conf=conf, iou=iou, classes=classes)
        if video:
            with progress_bar("Comparing") as update:
                on_video = compare_on_video(video, job, Progress(update=update))
            files.write(on_video)
            print_video_comparison(on_video)
        else:
            dataset = read_for_scoring(data, split)
            claims.protect(dataset.label_files)
            with progress_bar("Comparing") as update:
                on_dataset = compare_on_dataset(dataset, job, Progress(update=update), bool(split))
            files.write(on_dataset)
            print_dataset_comparison(on_dataset)
    if report:
        out.print(f"The report is {report}")
