"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from detector.settings import Suppression

_PANEL, _VIDEO = "Detection", "Video"
_MODEL_HELP = "nano, a model file or checkpoint, or a name such as yolo11n.pt or facebook/detr-resnet-50."

ModelOption = Annotated[str, Option("--model", "-m", help=_MODEL_HELP, rich_help_panel=_PANEL)]
ModelsOption = Annotated[list[str] | None, Option("--model", "-m", help=_MODEL_HELP, rich_help_panel=_PANEL)]
SizeOption = Annotated[
    int | None,
    Option(
        "--size",
        metavar="PIXELS",
        help="Long side of the model's input, in pixels.",
        show_default="the model's own",
        rich_help_panel=_PANEL,
    ),
]
ConfOption = Annotated[
    float | None,
    Option(
        "--conf",
        help="Confidence threshold, from 0 to 1. Default: 0.25, or 0.001 for mAP.",
        rich_help_panel=_PANEL,
    ),
]
IouOption = Annotated[
    float | None,
    Option(
        "--iou",
        help="IoU threshold of NMS, from 0 to 1. Default: 0.45, or 0.65 for mAP.",
        rich_help_panel=_PANEL,
    ),
]
ClassesOption = Annotated[
    list[str] | None,
    Option(
        "--classes",
        metavar="NAMES",
        help="Keep only these classes, as in person,dog.",
        rich_help_panel=_PANEL,
    ),
]
DeviceOption = Annotated[
    str, Option("--device", help="cpu, cuda, cuda:1, mps or directml.", rich_help_panel=_PANEL)
]
Float32Option = Annotated[
    bool, Option("--float32", help="Run in float32, not in the fastest precision.", rich_help_panel=_PANEL)
]
NmsOption = Annotated[
    Suppression,
    Option("--nms", metavar="KIND", help="The kind of NMS: greedy, diou or soft.", rich_help_panel=_PANEL),
]
AcrossClassesOption = Annotated[
    bool,
    Option(
        "--across-classes",
        help="Class-agnostic NMS: suppress overlaps between classes too.",
        rich_help_panel=_PANEL,
    ),
]
MultiScaleOption = Annotated[
    bool, Option("--multi-scale", help="Run at three sizes, with one NMS.", rich_help_panel=_PANEL)
]
TilesOption = Annotated[
    bool,
    Option(
        "--tiles", help="Also run on tiles (sliced inference), to find small objects.", rich_help_panel=_PANEL
    ),
]
TrackOption = Annotated[
    bool, Option("--track", help="Give each object an id and a trail.", rich_help_panel=_VIDEO)
]
BlurOption = Annotated[
    list[str] | None,
    Option("--blur", metavar="NAMES", help="Classes to blur, as in person,car.", rich_help_panel=_VIDEO),
]
BoxesOption = Annotated[
    bool, Option("--boxes/--no-boxes", help="Draw boxes, or nothing but the blur.", rich_help_panel=_VIDEO)
]
RegionsOption = Annotated[
    Path | None,
    Option(
        "--regions",
        metavar="FILE",
        help="Lines and zones to count at, and areas to blur, as saved by the window.",
        rich_help_panel=_VIDEO,
    ),
]
ResolutionOption = Annotated[
    str | None,
    Option(
        "--resolution",
        metavar="WxH",
        help="Picture size to ask of a camera.",
        show_default="1280x720",
        rich_help_panel=_VIDEO,
    ),
]
SplitOption = Annotated[
    str | None, Option("--split", metavar="NAME", help="The data set's split.", show_default="val, else test")
]
JsonOption = Annotated[Path | None, Option("--json", metavar="FILE", help="Write the figures to this file.")]
ReportOption = Annotated[
    Path | None, Option("--report", metavar="FILE", help="Write an HTML report to this file.")
]
OverwriteOption = Annotated[bool, Option("--overwrite", help="Replace outputs that already exist.")]
