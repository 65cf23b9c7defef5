"""Making a run's 8-bit model, and keeping it only if it is as good as the float one."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from detector.errors import UserError
from detector.evaluation.scoring import Evaluation
from detector.models.loader import load_model
from detector.models.precision import int8_path
from detector.models.yolo.network import Network
from detector.system.files import atomic
from training.data.batches import Batches
from training.data.splits import TrainingData
from training.int8.quantise import quantised
from training.run.validation import validate, validate_model

_CALIBRATION_IMAGES = 40
_PIXELS_AT_ONCE = 8 * 256 * 256
_FEWEST_CHECKED = 20
_MOST_AP50_LOST = 0.01


def add_int8_model(
    model: Path, network: Network, batches: Batches, data: TrainingData, evaluation: Evaluation
) -> str:
    """`evaluation` is the float network's, on the validation photos. Returns what to tell the user."""
    checked = data.validation
    if (lacking := _FEWEST_CHECKED - len(checked.samples)) > 0:  # On so few, one box would decide.
        checked = replace(checked, samples=[*checked.samples, *data.train.samples[:lacking]])
        evaluation = validate(network, checked)
    size = network.head_spec.size
    images = torch.stack(list(itertools.islice(_images(batches, network.mean.device), _CALIBRATION_IMAGES)))
    try:
        with atomic(int8_path(model)) as draft:
            draft.write_bytes(quantised(model, images.split(max(1, _PIXELS_AT_ONCE // size**2))))
            change = (
                validate_model(load_model(draft), checked).overall.coco_ap50 - evaluation.overall.coco_ap50
            )
            if change < -_MOST_AP50_LOST:
                raise UserError(f"in 8 bits it loses {-100 * change:.1f} points of AP50")
    except UserError as error:
        return f"The model stays in float, since {error}."
    return f"The model has an 8-bit copy, for speed. That changes its AP50 by {100 * change:+.1f}."


def _images(batches: Batches, device: torch.device) -> Iterator[Tensor]:
    """Augmented as at a run's end. Even ten photos then show every layer enough different inputs."""
    for step in itertools.count():
        prepared = batches.make(step, progress=1.0).to(device).prepared
        yield from batches.photos.render(*prepared).round().permute(0, 3, 1, 2).cpu()
