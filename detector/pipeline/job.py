"""The job: some models, and all that was chosen for them. It is the only way to run a model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

from detector.classes import align, check_known
from detector.errors import UserError
from detector.models.protocol import Model
from detector.pipeline.options import read_options
from detector.settings import Settings, check_switch
from detector.system.wording import listed
from detector.tracking.regions import BlurArea, Region, check_names_differ

_USUAL = Settings()
_NMS_OPTIONS = ("iou", "nms", "across_classes")


@dataclass(frozen=True)
class Job:
    """One that exists is valid for its models. Two models make a comparison."""

    models: tuple[Model, ...]
    settings: Settings = field(default_factory=Settings)
    track: bool = False
    blur: tuple[str, ...] = ()
    """Classes to blur."""
    regions: tuple[Region, ...] = ()
    blur_areas: tuple[BlurArea, ...] = ()
    boxes: bool = True
    """Whether anything but the blur is drawn."""
    fast: bool = False
    """Runs the network on some frames, and propagates boxes to the others."""
    overlay: bool = False
    """Draws two models on one picture, not side by side."""

    def __post_init__(self) -> None:
        for name in ("track", "boxes", "fast", "overlay"):
            check_switch(name, getattr(self, name))
        counted = [name for region in self.regions for name in region.classes]
        if named := [*(self.settings.classes or ()), *self.blur, *counted]:
            check_known(named, self.class_names, self.title)
        check_names_differ(self.regions)
        if not any(model.info.resizable for model in self.models):
            own = self.models[0].info.size
            if self.settings.size not in (None, own) or self.settings.multi_scale:
                option = "multi_scale" if self.settings.multi_scale else "size"
                raise UserError(f"{self.title} runs only at size {own}. Leave {option} out.")

    @classmethod
    def of(cls, models: Sequence[Model], defaults: Settings = _USUAL, /, **options: Any) -> "Job":
        """From options by name, as people give them. None means that an option was not given."""
        for_settings, for_job = read_options(options, models[0].info.names)
        job = cls(tuple(models), replace(defaults, **for_settings), **for_job)
        changed = [name for name in _NMS_OPTIONS if getattr(job.settings, name) != getattr(defaults, name)]
        if changed and not job.uses_nms:
            raise UserError(f"{job.title} needs no NMS, so {changed[0]} would do nothing. Leave it out.")
        if "iou" in changed and job.settings.nms == "soft":
            raise UserError("Soft NMS has no IoU threshold. Leave iou out, or choose another nms.")
        for region in job.regions if job.settings.classes else ():
            if region.classes and (align(region.classes, job.settings.classes or ()) < 0).all():
                raise UserError(f"{region.name} counts {listed(region.classes)}, which classes leaves out.")
        return job

    @property
    def captions(self) -> list[str]:
        return [model.info.name for model in self.models]

    @property
    def title(self) -> str:
        return " and ".join(self.captions)

    @property
    def class_names(self) -> tuple[str, ...]:
        return class_names_of(self.models)

    @property
    def uses_nms(self) -> bool:
        """Several passes over a picture find objects twice, whatever the model."""
        several_passes = self.settings.tiles or self.settings.multi_scale
        return several_passes or any(model.info.uses_nms for model in self.models)

    @property
    def tracks(self) -> bool:
        return self.track or bool(self.regions)

    @property
    def blurs(self) -> bool:
        return bool(self.blur or self.blur_areas)

    def only_boxes_and_blur(self) -> "Job":
        """For pictures that go into a report or a data set."""
        return Job(self.models, self.settings, blur=self.blur, blur_areas=self.blur_areas)

    def alone(self, model: Model) -> "Job":
        """The boxes that one of its models gives in it."""
        return Job((model,), suited(self.settings, [model]))

    def check_for_one_image(self, instead: str) -> None:
        """Refuses what needs the frames before. `instead` is what to use for those."""
        has_line = any(not region.is_zone for region in self.regions)
        for option, wanted in (("track", self.track), ("fast", self.fast), ("Counting at a line", has_line)):
            if wanted:
                raise UserError(
                    f"{option} needs frames that follow each other, and this is one image. {instead}"
                )


def class_names_of(models: Sequence[Model]) -> tuple[str, ...]:
    return tuple(name for model in models for name in model.info.names)


def suited(settings: Settings, models: Sequence[Model]) -> Settings:
    """`settings`, less what none of these models can honour."""
    if settings.classes:
        known = align(settings.classes, class_names_of(models)) >= 0
        settings = replace(settings, classes=tuple(compress(settings.classes, known)))
    if not any(model.info.resizable for model in models):
        settings = replace(settings, size=None, multi_scale=False)
    return settings
