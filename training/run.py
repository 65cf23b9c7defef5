"""A whole run: from a data set and a few choices to a model file."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from detector.commands.terminal import out, stop_on_interrupt
from detector.decode import HeadSpec
from detector.errors import UserError
from detector.evaluation.scoring import Evaluation
from detector.runs import RunFolder
from training import defaults
from training.batches import Batches
from training.checkpoint import RunState, read_checkpoint
from training.data import TrainingData, check_data, load_data
from training.display import training_bar
from training.export import export
from training.learner import Learner
from training.loop import Loop
from training.machine import Machine, join_machine
from training.network import Network
from training.photos import open_photos
from training.plots import plot_curves
from training.preview import preview_batch
from training.recipe import PRESETS, Preset
from training.start import NOTHING, first_network, load_donor
from training.weights import load_network

_LOCK = ".lock"
_VALIDATION_IMAGES, _VALIDATION_IMAGES_A_MINUTE = 5000, 50
_MINUTES_WORTH_COMPILING, _IMAGES_WORTH_COMPILING = 10, 1_000_000


@dataclass(frozen=True)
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


def train(request: Request, started: float) -> tuple[bool, Evaluation | None]:
    """Returns whether the run finished and, to the leading process, its last validation."""
    folder = RunFolder(request.folder)
    with join_machine(request.device) as machine, ExitStack() as stack:
        if machine.leads:
            stack.enter_context(_claim(folder, request.resume))
        tensors = None
        if request.resume:
            # Only the leader's machine need hold the checkpoint.
            stored = (
                (*read_checkpoint(folder.checkpoint), load_network(folder.checkpoint))
                if machine.leads
                else None
            )
            state, tensors, network = machine.from_leader(stored)  # type: ignore[misc]
            data = _same_data(request, state, network)
        else:
            donor = load_donor(request.start, request.backbone)
            data = _load(request.data, request.split, request.minutes, donor)
            state, network = _begin(request, data, donor, machine)

        recipe, samples = state.recipe, data.train.samples
        photos = open_photos(samples, recipe.size, machine.device, request.stream, machine.processes)
        batches = Batches(samples, photos, recipe, machine.device, machine.rank)
        compiled = (
            _worth_compiling(state, len(samples), machine) if request.compiled is None else request.compiled
        )
        learner = Learner(network, recipe, photos.render, machine, compiled)
        if tensors:
            learner.load(tensors)
        if machine.leads:
            _introduce(state, data, batches, folder, machine)

        with _stop_requests(folder) as stop_wanted, training_bar(machine.leads) as report:
            evaluation = Loop(state, learner, batches, data, folder, machine, started).run(
                stop_wanted, report
            )
        finished = state.progress >= 1
        if machine.leads:
            folder.partial_model.unlink(missing_ok=True)
            export(learner.average.network, folder.model if finished else folder.partial_model)
            plot_curves(state.log, folder.path / "curves.png")
        return finished, evaluation


@contextmanager
def _claim(folder: RunFolder, resume: bool) -> Iterator[None]:
    if resume and folder.model.exists():
        raise UserError(
            f"The run in {folder.path} is finished. To train on, give --start {folder.checkpoint}."
        )
    if not resume and folder.path.exists() and any(entry.name != _LOCK for entry in folder.path.iterdir()):
        raise UserError(
            f"{folder.path} is not empty. Choose a new folder, or add --resume to continue its run."
        )
    try:
        with FileLock(folder.path / _LOCK, timeout=0):
            folder.stop_request.unlink(missing_ok=True)
            yield
    except Timeout:
        raise UserError(f"Another run is using {folder.path}. Stop it, or choose another folder.") from None
    except UserError:
        if not folder.checkpoint.exists():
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
            raise UserError(f"The run has {name} {stored}, and --resume keeps it. Leave that option out.")
    data = _load(request.data, state.split, state.minutes, network)
    if data.fingerprint != state.fingerprint:
        raise UserError(f"{request.data} is not the data that this run began with. Start a new run for it.")
    return data


def _begin(
    request: Request, data: TrainingData, donor: Network | None, machine: Machine
) -> tuple[RunState, Network]:
    train, recipe = data.train, PRESETS[request.preset]
    # With other levels, only the donor's backbone is of use.
    whole_donor = donor if donor and donor.head_spec.strides == recipe.strides else None
    if whole_donor:
        recipe = replace(recipe, anchors=sum(whole_donor.head_spec.anchors, ()))
    recipe = machine.from_leader(
        replace(recipe, **defaults.suit(train, whole_donor, machine.device, request.chosen))
    )
    torch.manual_seed(recipe.seed)
    head = HeadSpec(train.names, recipe.size, recipe.strides, recipe.anchors_by_level, recipe.centre_range)
    network = first_network(head, donor, request.backbone, pretrained=request.start != NOTHING)
    epochs = (
        None if request.minutes else request.epochs or defaults.epochs_for(len(train.samples), recipe.batch)
    )
    return RunState(recipe, train.split, data.fingerprint, request.minutes, epochs), network


def _worth_compiling(state: RunState, images: int, machine: Machine) -> bool:
    long = (state.minutes or 0) >= _MINUTES_WORTH_COMPILING or (
        state.epochs or 0
    ) * images >= _IMAGES_WORTH_COMPILING
    return long and machine.device.type == "cuda" and find_spec("triton") is not None


def _introduce(
    state: RunState, data: TrainingData, batches: Batches, folder: RunFolder, machine: Machine
) -> None:
    recipe, picture = state.recipe, folder.path / "batch.jpg"
    length = f"{state.minutes:g} minutes" if state.minutes else f"{state.epochs} epochs"
    preview_batch(batches, machine.device, data.train.names, picture)
    out.print(
        *check_data(data, recipe.size),
        f"An augmented batch is in {picture}",
        f"{length} on {machine.processes} x {machine.device}: size {recipe.size}, batch {recipe.batch}, "
        f"rate {recipe.rate:.2g}, photos {batches.photos.where}",
        sep="\n",
    )


@contextmanager
def _stop_requests(folder: RunFolder) -> Iterator[Callable[[], bool]]:
    with stop_on_interrupt() as interrupted:
        yield lambda: interrupted.is_set() or folder.stop_request.exists()
    folder.stop_request.unlink(missing_ok=True)
