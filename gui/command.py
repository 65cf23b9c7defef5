"""`lookonce view`, and `lookonce` alone."""

import sys
from typing import Annotated

from typer import Argument

from detector.commands import options
from detector.commands.terminal import complain
from detector.errors import UserError


def view(
    source: Annotated[
        str | None,
        Argument(help="A video or photo; a camera's number or name; a stream's address; or sample."),
    ] = None,
    model: options.ModelsOption = None,
    size: options.SizeOption = None,
    conf: options.ConfOption = None,
    iou: options.IouOption = None,
    classes: options.ClassesOption = None,
    device: options.DeviceOption = "cpu",
    tiles: options.TilesOption = False,
    track: options.TrackOption = False,
    blur: options.BlurOption = None,
    boxes: options.BoxesOption = True,
    regions: options.RegionsOption = None,
    resolution: options.ResolutionOption = None,
) -> None:
    """Open the window. Give --model twice to see two models side by side."""
    from detector.media.sources import parse_resolution, parse_source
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
    Device.parse(device)
    typed = for_settings | for_job
    preferences = {name: list(value) if isinstance(value, tuple) else value for name, value in typed.items()}
    if model:
        preferences["models"] = model
    if resolution:
        preferences["resolution"] = parse_resolution(resolution)
    if regions and not source:
        raise UserError(
            "Lines and zones belong to a source. Name one, such as: lookonce view 0 --regions FILE"
        )
    opened, marks = parse_source(source) if source else None, load_regions(regions) if regions else None
    check_suit_source(marks or (), opened)
    launch(Launch(opened, preferences, marks, device, typed))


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
