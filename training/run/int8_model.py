"""Making a run's 8-bit model, and keeping it only if it is as good as the float one."""

from dataclasses import replace
from pathlib import Path

from detector.errors import UserError
from detector.models.loader import load_model
from detector.models.precision import int8_path
from detector.system.failures import log_failure
from detector.system.files import atomic
from training.data.splits import TrainingData
from training.int8.quantise import quantised
from training.run.validation import validate_model

_CALIBRATION_IMAGES = 40
_FEWEST_CHECKED = 50
_MOST_AP50_LOST = 0.01


def add_int8_model(model: Path, data: TrainingData) -> str:
    """Returns what to tell the user."""
    held_out = data.validation.samples
    # On only a few photos one box would decide, so training photos make up the number.
    more = data.train.samples[: max(0, _FEWEST_CHECKED - len(held_out))]
    checked = replace(data.validation, samples=[*held_out, *more])

    def ap50(file: Path, float32: bool) -> float:
        return validate_model(load_model(file, float32=float32), checked).overall.coco_ap50

    try:
        with atomic(int8_path(model)) as draft:
            draft.write_bytes(quantised(model, data.train.samples, _CALIBRATION_IMAGES))
            change = ap50(draft, float32=False) - ap50(model, float32=True)
            if change < -_MOST_AP50_LOST:
                raise UserError(f"in 8 bits it loses {-100 * change:.1f} points of AP50")
    except UserError as error:
        return f"The model stays in float, since {error}."
    except RuntimeError as error:  # The run itself has succeeded, whatever goes wrong here.
        return f"The model stays in float, since it could not be made 8-bit ({log_failure(error)[:120]})."
    return f"The model has an 8-bit copy, for speed. That changes its AP50 by {100 * change:+.1f}."
