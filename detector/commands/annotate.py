"""`lookonce annotate`."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from detector.commands import options
from detector.commands.terminal import INTERRUPTED, err, out, progress_bar, stop_on_interrupt
from detector.errors import UserError
from detector.system.hardware import Device
from detector.system.progress import Progress
from detector.system.wording import clock, counted

if TYPE_CHECKING:
    from detector.export.annotate import Outputs, Summary
    from detector.export.folder import FolderSummary
    from detector.export.folder_files import Workers
    from detector.media.sources import Folder, Source

_MOMENTS_PRINTED = 8


def annotate(
    source: Annotated[
        str,
        Argument(help="A video, photo or folder; a camera's number or name; a stream's address; or sample."),
    ],
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="PATH", help="The annotated copy.", show_default="NAME-annotated, here"
        ),
    ] = None,
    detections: Annotated[
        Path | None, Option(metavar="FILE", help="Write the boxes to this .jsonl or .csv file.")
    ] = None,
    counts: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write each crossing of --regions to this .jsonl or .csv file."),
    ] = None,
    copy: Annotated[bool, Option(help="Write the annotated copy. Records alone are faster.")] = True,
    report: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write counts, dwell times, a heat map and moments to this .html file."),
    ] = None,
    boxes: options.BoxesOption = True,
    start: Annotated[
        str | None, Option(metavar="TIME", help="Begin here in a video: seconds, or a time such as 1:23.5.")
    ] = None,
    end: Annotated[str | None, Option(metavar="TIME", help="End here in a video.")] = None,
    fast: Annotated[
        bool, Option("--fast", help="Run the network on fewer frames, and carry boxes between.")
    ] = False,
    seconds: Annotated[float | None, Option(min=0.1, help="Stop a camera or stream after this long.")] = None,
    ray: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Spread a folder's files over the Ray cluster at HOST:PORT."),
    ] = None,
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
    float32: options.Float32Option = False,
    nms: options.NmsOption = "greedy",
    across_classes: options.AcrossClassesOption = False,
    multi_scale: options.MultiScaleOption = False,
    tiles: options.TilesOption = False,
) -> None:
    """Draw boxes on a video, a photo or a folder of them.

    lookonce annotate clip.mp4 --track
    lookonce annotate clip.mp4 --blur person --no-boxes
    lookonce annotate photos --no-copy --detections boxes.csv
    """
    import cv2

    from detector.export import annotate as single
    from detector.export.folder import FolderRun, claim_folder
    from detector.media.sources import (
        Folder,
        Live,
        parse_resolution,
        parse_source_or_folder,
        path_of,
        with_stretch,
    )
    from detector.models.loader import load_model
    from detector.pipeline.job import Job
    from detector.system.outputs import Claims

    started = time.perf_counter()
    cv2.setNumThreads(0)  # The stages already fill the cores.
    opened = with_stretch(parse_source_or_folder(source, parse_resolution(resolution)), start, end)
    if not (copy or detections or regions or report):
        raise UserError("With --no-copy there is nothing to write. Add --detections.")
    if seconds and not isinstance(opened, Live):
        raise UserError("--seconds is for cameras and streams. Leave it out for a file.")
    if ray is not None and not (isinstance(opened, Folder) and Device.parse(device).kind == "cpu"):
        raise UserError(
            "--ray spreads a folder's files over the CPUs of a cluster. Give a folder, and no --device."
        )
    destination = _destination(opened, output)
    wanted = single.Outputs(destination if copy else None, detections, counts, report)

    def load_job() -> Job:
        return Job.of(
            [load_model(model, device, float32)],
            size=size,
            conf=conf,
            iou=iou,
            classes=classes,
            nms=nms,
            across_classes=across_classes,
            multi_scale=multi_scale,
            tiles=tiles,
            track=track,
            blur=blur,
            regions=regions,
            boxes=boxes,
            fast=fast,
        )

    with Claims(overwrite, [path_of(opened), regions]) as claims:
        if isinstance(opened, Folder):
            claim_folder(claims, opened, destination)
            run = FolderRun(opened, destination, load_job(), wanted, overwrite)
            with _workers(ray, model, float32) as workers, _following() as progress:
                folder_summary = run.run(claims, progress, workers)
            raise Exit(_report_folder(folder_summary, destination))
        outputs = single.claim_outputs(claims, wanted, opened)
        job = load_job()
        with _following(seconds) as progress:
            summary = single.annotate(opened, job, outputs, progress)
    raise Exit(_report(summary, wanted, time.perf_counter() - started))


def _workers(ray: str | None, model: str, float32: bool) -> "AbstractContextManager[Workers]":
    if ray is None:
        from detector.export.folder_files import on_this_machine

        return nullcontext(on_this_machine)
    from detector.export.cluster import cluster

    return cluster(ray.strip(), model, float32)


@contextmanager
def _following(seconds: float | None = None) -> Iterator[Progress]:
    """Shows progress, and stops at Ctrl-C or after `seconds`."""
    with stop_on_interrupt() as stop, progress_bar("Annotating") as update:
        if seconds:
            timer = threading.Timer(seconds, stop.set)
            timer.daemon = True
            timer.start()
        yield Progress(stop, update, _status_printer())


def _destination(source: "Source | Folder", output: Path | None) -> Path:
    from detector.media.sources import File, Folder

    if isinstance(source, Folder):
        return output or Path(f"{source.path.resolve().name}-annotated")
    if isinstance(source, File):
        name = f"{source.path.stem}-annotated{source.copy_suffix.lower()}"
    else:
        name = time.strftime("live-%Y%m%d-%H%M%S.mp4")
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


def _report(summary: "Summary", outputs: "Outputs[Path]", seconds: float) -> int:
    from detector.system.files import partial_path

    for warning in summary.warnings:
        err.print(warning)
    if summary.counts:
        from detector.commands.table import print_table
        from detector.tracking.counting import count_table

        print_table(*count_table(summary.counts))
    if not summary.finished:
        kept = ", ".join(str(partial_path(path)) for path in outputs.by_kind().values() if summary.frames)
        err.print(f"Stopped after {summary.frames} frames. The part so far is in: {kept or 'no file'}")
        return INTERRUPTED
    if summary.to_check:
        urgent = sorted(summary.to_check, key=lambda moment: -moment.urgency)[:_MOMENTS_PRINTED]
        times = ", ".join(map(clock, sorted(moment.time for moment in urgent)))
        out.print(f"Before you publish it, check the blur at {times}.")
    written = ", ".join(map(str, outputs.by_kind().values()))
    out.print(f"{counted(summary.frames, 'frame')} in {seconds:.1f} s" + (f": {written}" if written else ""))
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
