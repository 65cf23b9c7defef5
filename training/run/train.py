"""A whole run: from a data set and a few choices to a model file."""

import os
import shutil
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import torch

from detector.commands.terminal import out, stop_on_interrupt
from detector.errors import UserError
from detector.evaluation.scoring import Evaluation
from detector.models.runs import RunFolder
from detector.models.seen_photos import SeenPhotos
from detector.models.yolo.export import export
from detector.models.yolo.network import Network
from detector.models.yolo.weights import load_network
from detector.ops.decode import HeadSpec
from detector.system.files import is_free
from detector.system.outputs import Claims
from detector.system.wording import counted
from training.data.batches import Batches
from training.data.photos import open_photos
from training.data.splits import TrainingData, check_data, load_data
from training.plots import plot_curves, preview_batch
from training.recipe import PRESETS, Preset
from training.run import defaults
from training.run.checkpoint import RunState, read_checkpoint
from training.run.display import training_bar
from training.run.distributed import DistributedContext, distributed_context
from training.run.int8_model import add_int8_model
from training.run.learner import Learner
from training.run.loop import Loop
from training.run.pretrained import NOTHING, first_network, load_pretrained

_VALIDATION_IMAGES, _VALIDATION_IMAGES_A_MINUTE = 5000, 50
_ENOUGH_STEPS, _ENOUGH_EPOCHS, _GOOD_AP50 = 100, 3, 0.9
_MINUTES_WORTH_COMPILING, _IMAGES_WORTH_COMPILING = 10, 1_000_000


@dataclass(frozen=True, kw_only=True)
class Request:
    data: Path
    folder: Path
    split: str | None = None
    minutes: float | None = None
    epochs: int | None = None
    resume: bool = False
    preset: Preset = "modern"
    start: str | None = None
    backbone: str | None = None
    device: str | None = None
    stream: bool = False
    compiled: bool | None = None
    chosen: dict[str, Any] = field(default_factory=dict)
    """Fields of `Recipe` that the user set."""


class Outcome(NamedTuple):
    finished: bool
    evaluation: Evaluation | None
    """The last validation, which only the leading process has."""
    advice: str | None


def train_model(request: Request, started: float) -> Outcome:
    folder = RunFolder(request.folder)
    with distributed_context(request.device) as context, ExitStack() as stack:
        if context.leads:
            stack.enter_context(_claim(folder, request.resume))
        tensors = None
        if request.resume:
            # Only the leader's machine need hold the checkpoint.
            stored = (
                (*read_checkpoint(folder.checkpoint), load_network(folder.checkpoint))
                if context.leads
                else None
            )
            state, tensors, network = context.from_leader(stored)  # type: ignore[misc]
            data = _same_data(request, state, network)
        else:
            pretrained = load_pretrained(request.start, request.backbone)
            data = _load(request.data, request.split, request.minutes, pretrained)
            state, network = _begin(request, data, pretrained, context)

        if context.leads and not (request.resume and network.seen_photos):
            seen = SeenPhotos(data.train.split, data.train.signatures())
            network.seen_photos = seen.after(network.seen_photos)

        recipe, samples = state.recipe, data.train.samples
        photos = open_photos(samples, recipe.size, context.device, request.stream, context.processes)
        batches = Batches(samples, photos, recipe, context.device, context.rank)
        compiled = (
            _worth_compiling(state, len(samples), context) if request.compiled is None else request.compiled
        )
        learner = Learner(network, recipe, photos.render, context, compiled)
        if tensors:
            learner.load(tensors)
        if context.leads:
            _introduce(state, data, batches, folder, context)

        with _stop_requests(folder) as stop_wanted, training_bar(context.leads) as report:
            evaluation = Loop(state, learner, batches, data, folder, context, started).run(
                stop_wanted, report
            )
        finished = state.progress >= 1
        if context.leads:
            export(learner.averaged, folder.model if finished else folder.partial_model)
            if finished:
                folder.partial_model.unlink(missing_ok=True)
            if evaluation:
                out.print(add_int8_model(folder.model, data))
            plot_curves(state.log, folder.path / "curves.png")
        return Outcome(finished, evaluation, _if_too_short(state, len(samples), evaluation))


def _if_too_short(state: RunState, images: int, evaluation: Evaluation | None) -> str | None:
    """The errors of a model that has hardly begun to learn say nothing of what else to change."""
    epochs = state.images_seen / images
    if not evaluation or evaluation.overall.coco_ap50 >= _GOOD_AP50:
        return None
    if state.step >= _ENOUGH_STEPS and epochs >= _ENOUGH_EPOCHS:
        return None
    return (
        f"The run was too short: it took {counted(state.step, 'step')}, "
        f"or {epochs:.2g} passes over the photos. "
        f"Next: train longer, with more {'--minutes' if state.minutes else '--epochs'}."
    )


@contextmanager
def _claim(folder: RunFolder, resume: bool) -> Iterator[None]:
    with Claims() as claims:
        claims.folder(folder.path)
        if resume and folder.model.exists():
            raise UserError(f"The run in {folder.path} is finished. To train on, give --start {folder.path}.")
        if not resume and not is_free(folder.path):
            raise UserError(
                f"{folder.path} is not empty. Choose a new folder, or add --resume to continue its run."
            )
        folder.stop_request.unlink(missing_ok=True)
        try:
            yield
        except UserError:
            if not resume and not folder.checkpoint.exists():
                (folder.path / "batch.jpg").unlink(missing_ok=True)
            raise


def _load(path: Path, split: str | None, minutes: float | None, network: Network | None) -> TrainingData:
    most = max(20, round(minutes * _VALIDATION_IMAGES_A_MINUTE)) if minutes else _VALIDATION_IMAGES
    return load_data(path, split, min(most, _VALIDATION_IMAGES), network.head_spec.names if network else ())


def _same_data(request: Request, state: RunState, network: Network) -> TrainingData:
    asked = request.chosen | {"minutes": request.minutes, "epochs": request.epochs}
    for name, value in asked.items():
        stored = (vars(state) | vars(state.recipe))[name]
        if value not in (None, stored):
            words = name.replace("_", " ")
            raise UserError(f"The run has {words} {stored}, and --resume keeps it. Leave that option out.")
    data = _load(request.data, state.split, state.minutes, network)
    if data.fingerprint != state.fingerprint:
        raise UserError(f"{request.data} is not the data that this run began with. Start a new run for it.")
    return data


def _begin(
    request: Request, data: TrainingData, pretrained: Network | None, context: DistributedContext
) -> tuple[RunState, Network]:
    train, recipe = data.train, PRESETS[request.preset]
    # With other levels, only the donor's backbone is of use.
    matching = pretrained if pretrained and pretrained.head_spec.strides == recipe.strides else None
    if matching:
        recipe = replace(recipe, anchors=sum(matching.head_spec.anchors, ()))
    recipe = context.from_leader(
        replace(recipe, **defaults.suit(train, matching, context.device, request.chosen))
    )
    torch.manual_seed(recipe.seed)
    head = HeadSpec(train.names, recipe.size, recipe.strides, recipe.anchors_by_level, recipe.centre_range)
    network = first_network(head, pretrained, request.backbone, pretrained_backbone=request.start != NOTHING)
    epochs = (
        None if request.minutes else request.epochs or defaults.epochs_for(len(train.samples), recipe.batch)
    )
    return RunState(recipe, train.split, data.fingerprint, request.minutes, epochs), network


def _worth_compiling(state: RunState, images: int, context: DistributedContext) -> bool:
    many_minutes = (state.minutes or 0) >= _MINUTES_WORTH_COMPILING
    many_images = (state.epochs or 0) * images >= _IMAGES_WORTH_COMPILING
    return (many_minutes or many_images) and context.device.type == "cuda" and _can_compile_for_cuda()


def _can_compile_for_cuda() -> bool:
    """Triton builds its launchers with a C compiler, against Python's headers."""
    has_compiler = any(map(shutil.which, (os.environ.get("CC", "gcc"), "clang")))
    has_headers = Path(sysconfig.get_path("include"), "Python.h").exists()
    return find_spec("triton") is not None and has_compiler and has_headers


def _introduce(
    state: RunState, data: TrainingData, batches: Batches, folder: RunFolder, context: DistributedContext
) -> None:
    recipe, picture = state.recipe, folder.path / "batch.jpg"
    length = counted(state.minutes, "minute") if state.minutes else counted(state.epochs or 0, "epoch")
    preview_batch(batches, context.device, data.train.names, picture)
    out.print(
        *check_data(data, recipe.size),
        f"An augmented batch is in {picture}",
        f"{length} on {context.processes} x {context.device}: size {recipe.size}, batch {recipe.batch}, "
        f"rate {recipe.learning_rate:.2g}, photos {batches.photos.where}",
        sep="\n",
    )
    if shutil.which("nvidia-smi") and not torch.cuda.is_available():
        out.print(
            "This machine has NVIDIA's driver, but this build of torch cannot use the GPU. "
            "For much faster training, install a CUDA build as pytorch.org describes."
        )


@contextmanager
def _stop_requests(folder: RunFolder) -> Iterator[Callable[[], bool]]:
    with stop_on_interrupt() as interrupted:
        yield lambda: interrupted.is_set() or folder.stop_request.exists()
    folder.stop_request.unlink(missing_ok=True)
