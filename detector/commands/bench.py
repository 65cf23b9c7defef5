"""`lookonce bench`."""

from typing import Annotated

from typer import Argument, Option

from detector.commands import options
from detector.commands.terminal import out

BENCH_VERSION = 1


def bench(
    source: Annotated[str, Argument(help="A video or photo to time on.")] = "sample",
    model: options.ModelsOption = None,
    seconds: Annotated[float, Option(min=0.01, help="Time to spend on each model.")] = 2.0,
    json: options.JsonOption = None,
    overwrite: options.OverwriteOption = False,
    size: options.SizeOption = None,
    conf: options.ConfOption = None,
    iou: options.IouOption = None,
    classes: options.ClassesOption = None,
    device: options.DeviceOption = "cpu",
    float32: options.Float32Option = False,
) -> None:
    """Time models on this machine, stage by stage.

    lookonce bench
    lookonce bench clip.mp4 --model nano --model yolo11n.pt
    """
    from dataclasses import asdict

    from detector.commands.table import print_table
    from detector.media.sources import Folder, parse_recorded
    from detector.models.loader import load_models
    from detector.pipeline.job import Job
    from detector.pipeline.timing import first_pictures, time_models
    from detector.system.files import json_bytes
    from detector.system.hardware import cores
    from detector.system.outputs import Claims

    opened = parse_recorded(source)
    file = opened.contents()[0][0] if isinstance(opened, Folder) else opened
    with Claims(overwrite, [file.path]) as claims:
        figures = claims.file(json) if json else None
        pictures = first_pictures(file)
        job = Job.of(
            load_models(model or ["nano"], device, float32), size=size, conf=conf, iou=iou, classes=classes
        )
        timings = time_models(job, pictures, seconds)
        if figures:
            figures.save(json_bytes({"version": BENCH_VERSION, "models": list(map(asdict, timings))}))

    stages = list(dict.fromkeys(stage for timing in timings for stage in timing.stages))
    rows = [
        [
            each.model,
            each.runtime,
            str(each.size),
            *(f"{each.stages.get(stage, 0):.2f}" for stage in stages),
            f"{each.call:.2f}",
            f"{1000 / each.call:.1f}",
        ]
        for each in timings
    ]
    width, height = pictures[0].size
    out.print(f"Median milliseconds for one {width}x{height} frame, on {cores()} cores")
    print_table(["Model", "Runtime", "Size", *stages, "call", "calls/s"], rows)
