"""`lookonce train`."""

import time
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from detector.errors import UserError, require_extra
from training.recipe import BoxLoss, ObjectLoss, Preset


def _recipe(help: str, **limits: Any) -> Any:
    return Option(help=help, rich_help_panel="Recipe", show_default=False, **limits)


def train(
    data: Annotated[Path, Argument(help="A COCO, VOC or YOLO data set: its folder or annotation file.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="FOLDER", help="A new folder for the run and its model.onnx.")
    ],
    split: Annotated[
        str | None, Option(help="The split to train on.", show_default="trainval, else train")
    ] = None,
    minutes: Annotated[float | None, Option(min=0.01, help="Time budget for the whole command.")] = None,
    epochs: Annotated[int | None, Option(min=1, help="Number of passes over the data.")] = None,
    resume: Annotated[bool, Option("--resume", help="Resume the run in the output folder.")] = False,
    start: Annotated[
        str | None,
        Option(
            "--start",
            "--model",
            metavar="MODEL",
            help="Pretrained weights: nano, a run, a checkpoint, or nothing.",
            show_default="nano",
        ),
    ] = None,
    backbone: Annotated[str | None, Option(help="Start from this pretrained timm backbone.")] = None,
    device: Annotated[str | None, Option(help="cpu, cuda or mps.", show_default="the fastest")] = None,
    stream: Annotated[
        bool, Option("--stream", help="Read photos from disk, though they would fit in memory.")
    ] = False,
    compiled: Annotated[
        bool | None,
        Option("--compile/--no-compile", help="Use torch.compile.", show_default="long CUDA runs"),
    ] = None,
    recipe: Annotated[
        Preset, _recipe("modern or classic. The options below change it. Default: modern.")
    ] = "modern",
    size: Annotated[int | None, _recipe("Input size, a multiple of 32.", min=64, max=2048)] = None,
    batch: Annotated[int | None, _recipe("Batch size, for each process.", min=2)] = None,
    rate: Annotated[float | None, _recipe("Peak learning rate.", min=0)] = None,
    anchors: Annotated[
        str | None, _recipe("As `lookonce anchors` prints them: 30x60,75x170,200x380.")
    ] = None,
    box_loss: Annotated[BoxLoss | None, _recipe("ciou, diou or squared.")] = None,
    object_loss: Annotated[ObjectLoss | None, _recipe("bce, focal or quality-focal.")] = None,
    box_weight: Annotated[float | None, _recipe("Weight of the box loss.", min=0)] = None,
    object_weight: Annotated[
        float | None, _recipe("Weight of objectness where there is an object.", min=0)
    ] = None,
    no_object_weight: Annotated[float | None, _recipe("Weight of objectness everywhere else.", min=0)] = None,
    class_weight: Annotated[float | None, _recipe("Weight of the class loss.", min=0)] = None,
    mosaic: Annotated[
        float | None, _recipe("Probability of mosaic augmentation, from 0 to 1.", metavar="P", min=0, max=1)
    ] = None,
    mix_up: Annotated[
        float | None, _recipe("Probability of mix-up augmentation, from 0 to 1.", metavar="P", min=0, max=1)
    ] = None,
    seed: Annotated[int | None, _recipe("Random seed.", min=0)] = None,
) -> None:
    """Train a detector on your own data.

    lookonce train my-data -o run --minutes 2
    lookonce train my-data -o run --resume
    """
    started = time.monotonic()
    if minutes and epochs:
        raise UserError("Give --minutes or --epochs, not both.")
    require_extra("train", "Training", "torch", "timm", "safetensors", "onnx", "psutil")
    from detector.commands.printing import print_evaluation
    from detector.commands.terminal import INTERRUPTED, out
    from detector.models.runs import RunFolder
    from training.anchors import parse_anchors
    from training.run.train import Request, train_model

    options = {
        "size": size,
        "batch": batch,
        "learning_rate": rate,
        "anchors": None if anchors is None else parse_anchors(anchors),
        "box_loss": box_loss,
        "object_loss": object_loss,
        "box_weight": box_weight,
        "object_weight": object_weight,
        "no_object_weight": no_object_weight,
        "class_weight": class_weight,
        "mosaic": mosaic,
        "mix_up": mix_up,
        "seed": seed,
    }
    chosen = {name: value for name, value in options.items() if value is not None}
    request = Request(
        data=data,
        folder=output,
        split=split,
        minutes=minutes,
        epochs=epochs,
        resume=resume,
        preset=recipe,
        start=start,
        backbone=backbone,
        device=device,
        stream=stream,
        compiled=compiled,
        chosen=chosen,
    )
    finished, evaluation, advice = train_model(request, started)
    folder = RunFolder(output)
    if not finished:
        out.print(f"Stopped. The model so far is {folder.partial_model}. Add --resume to go on.")
        raise Exit(INTERRUPTED)
    if evaluation:
        print_evaluation(evaluation, advice)
        out.print(f"The model is {folder.model}. See it with: lookonce view --model {folder.model}")
