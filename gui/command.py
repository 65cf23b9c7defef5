"""`lookonce view`, and `lookonce` alone."""

from typing import Annotated

from typer import Argument

from detector.commands import options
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
    regions: options.RegionsOption = None,
    resolution: options.ResolutionOption = None,
) -> None:
    """Open the window. Give --model twice to see two models side by side."""
    from detector.media.sources import parse_resolution, parse_source
    from detector.settings import Settings
    from detector.system.hardware import Device
    from detector.tracking.regions import load_regions
    from gui.launch import launch
    from gui.preferences import Launch

    if model and len(model) > 2:
        raise UserError("The window shows one or two models. To score more, use: lookonce compare")
    chosen = options.chosen(classes, size=size, conf=conf, iou=iou, tiles=tiles or None)
    Settings(**chosen)
    Device.parse(device)
    given = {
        "models": model,
        "track": track,
        "blur": options.split_names(blur),
        "resolution": resolution and parse_resolution(resolution),
    }
    chosen |= {name: value for name, value in given.items() if value}
    launch(
        Launch(
            parse_source(source) if source else None,
            chosen,
            load_regions(regions) if regions else None,
            device,
        )
    )
