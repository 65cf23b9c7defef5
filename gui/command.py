"""`lookonce view`, `lookonce` alone, and `lookonce edit`."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from detector.commands import options
from detector.commands.terminal import complain
from detector.errors import UserError


def _presenting(name: str, help: str) -> Any:
    return Option(name, help=help, rich_help_panel="Presenting")


def view(
    source: Annotated[
        str | None,
        Argument(help="A video, photo or folder; a camera's number or name; a stream's address; or sample."),
    ] = None,
    model: options.ModelsOption = None,
    size: options.SizeOption = None,
    conf: options.ConfOption = None,
    iou: options.IouOption = None,
    classes: options.ClassesOption = None,
    device: options.DeviceOption = "cpu",
    float32: options.Float32Option = False,
    tiles: options.TilesOption = False,
    track: options.TrackOption = False,
    blur: options.BlurOption = None,
    boxes: options.BoxesOption = True,
    regions: options.RegionsOption = None,
    resolution: options.ResolutionOption = None,
    present: Annotated[
        bool, _presenting("--present", "Start in full screen, with only the picture.")
    ] = False,
    mirror: Annotated[bool, _presenting("--mirror", "Show a camera as a mirror would.")] = False,
    loop: Annotated[bool, _presenting("--loop", "Play a video again and again.")] = False,
) -> None:
    """Watch a camera, a video or photos in the window.

    Give --model twice to see two models side by side.

    lookonce view sample
    lookonce view 0 --mirror --present
    lookonce view clip.mp4 --model nano --model yolo11n.pt
    """
    from detector.media.sources import Folder, Video, parse_resolution, parse_source_or_folder
    from detector.media.video.camera import Camera
    from detector.pipeline.options import read_options
    from detector.settings import Settings
    from detector.system.hardware import Device
    from detector.tracking.regions import check_suit_source, load_regions
    from gui.launch import launch
    from gui.preferences import Launch

    if model and len(model) > 2:
        raise UserError("The window shows one or two models. To score more, use: lookonce compare")
    given = {"size": size, "conf": conf, "iou": iou, "tiles": tiles or None, "track": track or None}
    for_settings, for_job = read_options(
        given | {"classes": classes, "blur": blur, "boxes": None if boxes else False}, names=()
    )
    Settings(**for_settings)
    where = Device.parse(device, float32)
    typed = for_settings | for_job
    preferences: dict[str, Any] = {
        name: list(value) if isinstance(value, tuple) else value for name, value in typed.items()
    }
    if model:
        preferences["models"] = model
    if resolution:
        preferences["resolution"] = parse_resolution(resolution)
    if regions and not source:
        raise UserError(
            "Lines and zones belong to a source. Name one, such as: lookonce view 0 --regions FILE"
        )
    opened, marks = (
        parse_source_or_folder(source) if source else None,
        load_regions(regions) if regions else None,
    )
    check_suit_source(marks or (), opened)
    if present and not opened:
        raise UserError("--present needs a source. Name one, such as: lookonce view 0 --present")
    if mirror and opened and not isinstance(opened, Camera):
        raise UserError(f"--mirror is for cameras, which {opened.title} is not. Leave it out.")
    if loop and opened and not isinstance(opened, Video | Folder):
        raise UserError(f"--loop is for video files, which {opened.title} is not. Leave it out.")
    preferences |= {name: True for name, is_on in (("mirror", mirror), ("loop", loop)) if is_on}
    launch(Launch(opened, preferences, marks, where, typed, present=present))


def edit(
    data: Annotated[Path, Argument(help="A video, a folder of photos, or a data set in any format.")],
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FOLDER",
            help="The folder to keep the labels in.",
            show_default="NAME-labels, beside it",
        ),
    ] = None,
    model: options.ModelsOption = None,
    conf: options.ConfOption = None,
    device: options.DeviceOption = "cpu",
    float32: options.Float32Option = False,
) -> None:
    """Label photos or a video, and train on them.

    With --model, it proposes boxes or shows that model's errors.

    lookonce edit clip.mp4
    lookonce edit my-data --model run
    """
    from detector.commands.terminal import progress_bar
    from detector.editing.opening import open_document
    from detector.settings import Settings
    from detector.system.files import user_path
    from detector.system.hardware import Device
    from detector.system.progress import Progress
    from gui.launch import launch, prepare_for_qt
    from gui.preferences import Launch

    if model and len(model) > 2:
        raise UserError("The editor shows one or two models. To score more, use: lookonce compare")
    preferences = {} if conf is None else {"conf": Settings(conf=conf).conf}
    where = Device.parse(device, float32)
    prepare_for_qt()
    with progress_bar("Opening") as update:
        document = open_document(user_path(data), output and user_path(output), Progress(update=update))
    with closing(document):
        launch(Launch(preferences=preferences, device=where, document=document, editor_models=model or []))


def complain_in_a_box(line: str) -> None:
    """For a failure before the window opens, when there may be no console to print to."""
    if sys.stderr:
        complain(line)
        return
    from PyQt6.QtCore import Qt
    from PyQt6.QtWidgets import QApplication, QMessageBox

    app = QApplication.instance() or QApplication(["lookonce"])
    box = QMessageBox(QMessageBox.Icon.Warning, app.applicationName(), line)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.exec()
