"""`lookonce annotate`."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from detector.commands import options
from detector.commands.terminal import INTERRUPTED, err, out, progress_bar, stop_on_interrupt
from detector.errors import UserError
from detector.settings import Settings
from detector.system.progress import Progress

if TYPE_CHECKING:
    from detector.export.annotate import Outputs, Summary
    from detector.export.folder import FolderSummary
    from detector.media.sources import Source


def annotate(
    source: Annotated[
        str,
        Argument(help="A video, photo or folder; a camera's number or name; a stream's address; or sample."),
    ],
    output: Annotated[
        Path | None, Option("--output", "-o", help="The annotated copy.", show_default="NAME-annotated, here")
    ] = None,
    detections: Annotated[Path | None, Option(help="Write the boxes to this .jsonl or .csv file.")] = None,
    counts: Annotated[
        Path | None, Option(help="Write each crossing of --regions to this .jsonl or .csv file.")
    ] = None,
    copy: Annotated[bool, Option(help="Write the annotated copy. Records alone are faster.")] = True,
    fast: Annotated[
        bool, Option("--fast", help="Run the network on fewer frames, and carry boxes between.")
    ] = False,
    seconds: Annotated[float | None, Option(min=0.1, help="Stop a camera or stream after this long.")] = None,
    overwrite: options.OverwriteOption = False,
    track: options.TrackOption = False,
    blur: options.BlurOption = None,
    regions: options.RegionsOption = None,
    resolution: options.ResolutionOption = None,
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
    """Draw boxes on a video, a photo or a folder of them."""
    import cv2

    from detector.export import annotate as single
    from detector.export.folder import annotate_folder
    from detector.media.sources import parse_resolution, parse_source
    from detector.models.loader import load_model
    from detector.pipeline.frames import check_classes
    from detector.pipeline.state import Effects
    from detector.tracking.regions import load_regions

    started = time.perf_counter()
    cv2.setNumThreads(0)  # The stages already fill the cores.
    settings = Settings(
        **options.chosen(
            classes,
            size=size,
            conf=conf,
            iou=iou,
            nms=nms,
            across_classes=across_classes,
            multi_scale=multi_scale,
            tiles=tiles,
        )
    )
    effects = Effects(track, options.split_names(blur) or (), load_regions(regions) if regions else ())
    opened = parse_source(source, parse_resolution(resolution))
    if counts and not effects.regions:
        raise UserError(
            "--counts needs lines or zones. Draw and save them in the window, and give --regions."
        )
    if not (copy or detections or regions):
        raise UserError("With --no-copy there is nothing to write. Add --detections.")
    if seconds and isinstance(opened, Path):
        raise UserError("--seconds is for cameras and streams. Leave it out for a file.")
    destination = _destination(opened, output)
    outputs = single.Outputs(destination if copy else None, detections, counts)
    is_folder = isinstance(opened, Path) and opened.is_dir()
    if not is_folder:
        outputs.check(opened, overwrite)
    job = single.Job([load_model(model, device)], settings, effects, fast)
    check_classes(job.models, settings, effects)

    with stop_on_interrupt() as stop, progress_bar("Annotating") as update:
        progress = Progress(stop, update, _status_printer())
        if seconds:
            timer = threading.Timer(seconds, stop.set)
            timer.daemon = True
            timer.start()
        if isinstance(opened, Path) and is_folder:
            raise Exit(
                _report_folder(
                    annotate_folder(opened, destination, job, outputs, overwrite, progress), destination
                )
            )
        summary = single.annotate(opened, job, outputs, progress)
    raise Exit(_report(summary, outputs, time.perf_counter() - started))


def _destination(source: "Source", output: Path | None) -> Path:
    from detector.export.folder import copy_suffix

    if not isinstance(source, Path):
        name = time.strftime("live-%Y%m%d-%H%M%S.mp4")
    elif source.is_dir():
        return output or Path(f"{source.resolve().name}-annotated")
    else:
        name = f"{source.stem}-annotated{copy_suffix(source).lower()}"
    return output / name if output and output.is_dir() else output or Path(name)


def _status_printer() -> Callable[[str | None], None]:
    """Says when a live source fails or comes back, and not at every try."""
    latest: str | None = None

    def report(problem: str | None) -> None:
        nonlocal latest
        if problem != latest:
            err.print(f"{problem} Trying again." if problem else "Connected again.")
        latest = problem

    return report


def _report(summary: "Summary", outputs: "Outputs", seconds: float) -> int:
    from detector.system.files import partial_path

    for warning in summary.warnings:
        err.print(warning)
    for count in summary.counts:
        out.print(f"{count.region.name}: {count.by_class}")
    if not summary.finished:
        kept = ", ".join(str(partial_path(path)) for path in outputs.paths if summary.frames)
        err.print(f"Stopped after {summary.frames} frames. The part so far is in: {kept or 'no file'}")
        return INTERRUPTED
    written = ", ".join(map(str, outputs.paths))
    out.print(f"{summary.frames} frame{'s' * (summary.frames != 1)} in {seconds:.1f} s: {written}")
    return 0


def _report_folder(summary: "FolderSummary", output: Path) -> int:
    for line in (*summary.warnings, *(f"Failed: {failure}" for failure in summary.failures)):
        err.print(line)
    out.print(
        f"{summary.done} annotated, {summary.skipped} already finished, "
        f"{len(summary.failures)} failed: {output}"
    )
    if not summary.finished:
        err.print("Stopped. Run the same command to go on.")
    return INTERRUPTED if not summary.finished else bool(summary.failures)
