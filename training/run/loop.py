"""The training loop: learn, and now and then log, validate and save."""

import math
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any

import torch
from torch import Tensor

from detector.commands.terminal import out
from detector.errors import UserError
from detector.evaluation.scoring import Evaluation
from detector.models.runs import RunFolder
from training.data.batches import Batches
from training.data.splits import TrainingData
from training.loss.yolo_loss import PARTS
from training.run.checkpoint import RunState, save_checkpoint
from training.run.distributed import DistributedContext
from training.run.learner import Learner
from training.run.validation import validate

_LOG_SECONDS, _SAVE_SECONDS = 1.0, 20.0
_MOST_LOG_ROWS = 2000
_VALIDATION_SHARE = 0.06
_LEAST_SHARE_OF_MINUTES = 0.4
_CLOSING_SECONDS, _CALIBRATION_SECONDS_A_MEGAPIXEL = 3.2, 20.0
_CLOSING_VALIDATIONS = 2.5


class Loop:
    def __init__(
        self,
        state: RunState,
        learner: Learner,
        batches: Batches,
        data: TrainingData,
        folder: RunFolder,
        context: DistributedContext,
        started: float,
    ) -> None:
        """`started` is when the command began, on the monotonic clock."""
        self._state, self._learner, self._batches = state, learner, batches
        self._data, self._folder, self._context = data, folder, context
        self._origin = started - state.seconds
        self._images_a_step = state.recipe.batch * context.processes
        self._validation_seconds = self._validated_at = self._logged_at = self._saved_at = 0.0

    def run(
        self, stop_wanted: Callable[[], bool], report: Callable[[dict[str, Any]], None]
    ) -> Evaluation | None:
        """Returns the last validation to the leading process, unless the run was stopped early."""
        state, leads = self._state, self._context.leads
        if leads:
            self._save()
            self._validate()  # Also measures how much of --minutes to keep for the last one.
        progress_at = self._plan_progress()
        losses: list[Tensor] = []
        stopping = False
        with closing(self._batches.stream(state.step, progress_at)) as batches:
            while state.progress < 1 and not stopping:
                losses.append(self._learner.learn(next(batches), state.step, state.progress))
                state.step += 1
                state.images_seen += self._images_a_step
                due = (progress_at(state.step), stop_wanted(), self._log_due())
                state.progress, stop, log = self._context.highest(*due)
                stopping = bool(stop)
                if log or stopping or state.progress >= 1:
                    self._attend(self._checked_mean(losses), report, last=stopping or state.progress >= 1)
                    losses = []
        if not leads:
            return None
        evaluation = self._validate() if state.progress >= 1 else None
        self._save()
        return evaluation

    def _now(self) -> float:
        """Seconds that this run has taken, over all its commands."""
        return time.monotonic() - self._origin

    def _plan_progress(self) -> Callable[[int], float]:
        """A function from step to the share of the run that is done."""
        state = self._state
        first_step, first_images, first_progress, begin = (
            state.step,
            state.images_seen,
            state.progress,
            self._now(),
        )
        if state.epochs:
            images = state.epochs * len(self._data.train.samples)
            return lambda step: min(1, (first_images + (step - first_step) * self._images_a_step) / images)
        budget = 60 * (state.minutes or 0)
        end = budget - self._closing_seconds()
        least = _LEAST_SHARE_OF_MINUTES * budget * (1 - first_progress)
        if end - begin < least:
            end = begin + least
            if self._context.leads:
                out.print(
                    f"Getting ready left too little of --minutes. It trains for {least:.0f} s all the same."
                )
        return lambda _: min(
            1, first_progress + (1 - first_progress) * (self._now() - begin) / max(end - begin, 1e-9)
        )

    def _closing_seconds(self) -> float:
        """For the last validation, the export, the 8-bit model and its check, the plot and leaving Python."""
        calibration = _CALIBRATION_SECONDS_A_MEGAPIXEL * self._state.recipe.size**2 / 1e6
        return _CLOSING_SECONDS + calibration + _CLOSING_VALIDATIONS * self._validation_seconds

    def _log_due(self) -> bool:
        return self._now() - self._logged_at > max(_LOG_SECONDS, self._now() / _MOST_LOG_ROWS)

    def _checked_mean(self, losses: list[Tensor]) -> dict[str, float]:
        parts = dict(zip(PARTS, torch.stack(losses).mean(0).tolist(), strict=True))
        weights_sound = all(weight.isfinite().all() for weight in self._learner.averaged.heads.parameters())
        broken = [name for name, value in parts.items() if not math.isfinite(value)]
        if self._context.highest(bool(broken) or not weights_sound)[0]:
            raise UserError(
                f"The {' and '.join(broken) or 'total'} loss was not finite by step {self._state.step}: "
                f"the weights diverged at a learning rate of {self._state.recipe.learning_rate:g}. "
                "Start again with a lower --rate."
            )
        return parts

    def _attend(self, parts: dict[str, float], report: Callable[[dict[str, Any]], None], last: bool) -> None:
        self._logged_at = self._now()
        if not self._context.leads:
            return
        report(self._log(loss=parts))
        if last:
            return
        cheap_enough = self._validation_seconds < _VALIDATION_SHARE * (self._now() - self._validated_at)
        if cheap_enough and self._state.progress < 0.9:
            self._validate()
        if self._now() - self._saved_at > _SAVE_SECONDS:
            self._save()

    def _log(self, **values: Any) -> dict[str, Any]:
        state = self._state
        epoch = state.images_seen / len(self._data.train.samples)
        state.log.append(
            {"seconds": self._now(), "step": state.step, "epoch": epoch, "progress": state.progress, **values}
        )
        self._folder.write_log(state.log)
        return state.log[-1]

    def _validate(self) -> Evaluation:
        begin = self._now()
        evaluation = validate(self._learner.averaged, self._data.validation)
        self._validated_at = self._now()
        self._validation_seconds = self._validated_at - begin
        self._log(coco_ap=evaluation.overall.coco_ap, coco_ap50=evaluation.overall.coco_ap50)
        return evaluation

    def _save(self) -> None:
        self._state.seconds = self._saved_at = self._now()
        save_checkpoint(self._folder.checkpoint, self._learner, self._state)
