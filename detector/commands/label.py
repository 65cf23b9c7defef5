"""`lookonce label`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from detector.commands import options
from detector.commands.terminal import INTERRUPTED, err, out, progress_bar, stop_on_interrupt


def label(
    source: Annotated[str, Argument(help="A video, a photo or a folder of them.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="FOLDER", help="A new folder for the data set.")
    ],
    format: Annotated[
        Literal["yolo", "coco"], Option(case_sensitive=False, help="The format of the labels: yolo or coco.")
    ] = "yolo",
    every: Annotated[
        float, Option(min=0, metavar="SECONDS", help="Seconds between the frames taken from a video.")
    ] = 0.5,
    blur: options.BlurOption = None,
    model: options.ModelOption = "nano",
    size: options.SizeOption = None,
    conf: options.ConfOption = None,
    iou: options.IouOption = None,
    classes: options.ClassesOption = None,
    device: options.DeviceOption = "cpu",
    float32: options.Float32Option = False,
    tiles: options.TilesOption = False,
) -> None:
    """Auto-label videos and photos as a data set.

    lookonce label clip.mp4 -o my-data --model yolo11n.pt
    lookonce label photos -o my-data --format coco
    """
    from detector.export import labelling
    from detector.media.sources import parse_recorded
    from detector.models.loader import load_model
    from detector.pipeline.job import Job
    from detector.system.progress import Progress
    from detector.system.wording import counted

    opened = parse_recorded(source)
    job = Job.of(
        [load_model(model, device, float32)],
        size=size,
        conf=conf,
        iou=iou,
        classes=classes,
        tiles=tiles,
        blur=blur,
    )
    with stop_on_interrupt() as stop, progress_bar("Labelling") as update:
        summary = labelling.label(opened, output, job, Progress(stop, update), format, every)
    for warning in summary.warnings:
        err.print(warning)
    if not summary.images:
        raise Exit(INTERRUPTED)
    images, boxes = counted(summary.images, "model-labelled image"), counted(summary.boxes, "box", "boxes")
    out.print(f"Saved {images} with {boxes} in {output}. Next: lookonce train {output} -o DIR")
