"""`lookonce label`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from detector.commands import options
from detector.commands.terminal import INTERRUPTED, err, out, progress_bar, stop_on_interrupt
from detector.settings import Settings


def label(
    source: Annotated[str, Argument(help="A video, a photo or a folder of them.")],
    output: Annotated[Path, Option("--output", "-o", help="A new folder for the data set.")],
    format: Annotated[
        Literal["yolo", "coco"], Option(case_sensitive=False, help="How to write the labels.")
    ] = "yolo",
    every: Annotated[float, Option(min=0, help="Seconds between the frames taken from a video.")] = 0.5,
    model: options.ModelOption = "nano",
    size: options.SizeOption = None,
    conf: options.ConfOption = None,
    iou: options.IouOption = None,
    classes: options.ClassesOption = None,
    device: options.DeviceOption = "cpu",
    tiles: options.TilesOption = False,
) -> None:
    """Make a model-labelled data set from your own videos and photos."""
    from detector.export import labelling
    from detector.media.sources import parse_path
    from detector.models.loader import load_model
    from detector.pipeline.frames import check_classes
    from detector.system.progress import Progress

    settings = Settings(**options.chosen(classes, size=size, conf=conf, iou=iou, tiles=tiles))
    path, teacher = parse_path(source), load_model(model, device)
    check_classes([teacher], settings)
    with stop_on_interrupt() as stop, progress_bar("Labelling") as update:
        images, problems = labelling.label(
            path, output, teacher, settings, Progress(stop, update), format, every
        )
    for problem in problems:
        err.print(problem)
    if not images:
        raise Exit(INTERRUPTED)
    out.print(f"{images} model-labelled images are in {output}. Next: lookonce train {output} -o DIR")
