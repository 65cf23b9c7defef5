"""`lookonce export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from detector.commands import options
from detector.commands.terminal import out
from detector.errors import UserError, require_extra


def export(
    model: Annotated[str, Argument(help="nano, a run's folder, its model.onnx or a checkpoint.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The .onnx file to write.")],
    size: Annotated[
        int | None,
        Option(
            min=32,
            max=4096,
            metavar="PIXELS",
            help="Side of the input, in pixels.",
            show_default="the model's own",
        ),
    ] = None,
    dynamic: Annotated[
        bool, Option("--dynamic", help="Take any shape of input, and not only a square.")
    ] = False,
    int8: Annotated[bool, Option("--int8", help="Write the 8-bit model, which is faster on a CPU.")] = False,
    overwrite: options.OverwriteOption = False,
) -> None:
    """Export a model as ONNX, for other programs.

    Ultralytics and OpenCV can both run the file.

    lookonce export run -o model.onnx
    lookonce export nano -o nano.onnx --dynamic --int8
    """
    require_extra("train", "Exporting a model", "onnx")
    from detector.models.loader import own_onnx_file
    from detector.models.yolo.decoded_export import decoded
    from detector.system.files import user_path
    from detector.system.outputs import Claims

    if output.suffix.lower() != ".onnx":
        raise UserError(f"The export is an ONNX file, so end {output.name} in .onnx.")
    source = own_onnx_file(model, int8)
    with Claims(overwrite, [source, user_path(model)]) as claims:
        claims.file(output).save(decoded(source, size, dynamic))
    out.print(f"Saved {output}")
