"""What a user can choose about detection."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, get_args

from detector.errors import UserError

Suppression = Literal["greedy", "diou", "soft"]

MIN_SIZE, MAX_SIZE = 32, 4096
MAX_BOXES = 100_000


@dataclass(frozen=True)
class Settings:
    size: int | None = None
    """The long side of the network's input. None is the model's own."""
    conf: float = 0.25
    iou: float = 0.45
    classes: tuple[str, ...] | None = None
    """Names to keep. None keeps all."""
    nms: Suppression = "greedy"
    across_classes: bool = False
    """Lets a box suppress boxes of other classes too."""
    every_class: bool = False
    """Makes each class of a box a candidate, not only its best one."""
    max_boxes: int = 1000
    multi_scale: bool = False
    tiles: bool = False

    def __post_init__(self) -> None:
        check_number("conf", self.conf, Real, 0, 1, example=0.5)
        check_number("iou", self.iou, Real, 0, 1, example=0.5)
        check_number("max_boxes", self.max_boxes, Integral, 1, MAX_BOXES, example=100)
        if self.size is not None:
            check_number("size", self.size, Integral, MIN_SIZE, MAX_SIZE, example=512)
        if self.nms not in get_args(Suppression):
            raise UserError(f"nms is {self.nms!r}. Choose from {', '.join(get_args(Suppression))}.")
        for name in ("across_classes", "every_class", "multi_scale", "tiles"):
            check_switch(name, getattr(self, name))


def check_switch(name: str, value: object) -> None:
    if value not in (True, False):
        raise UserError(f"{name} is {value!r}. Give True or False.")


def check_number(name: str, value: Any, kind: type, least: float, most: float, example: float) -> None:
    is_number = isinstance(value, kind) and not isinstance(value, bool)
    if not is_number or not least <= value <= most:
        number = "whole number" if kind is Integral else "value"
        raise UserError(f"{name} is {value!r}. Give a {number} from {least} to {most}, such as {example}.")


SCORING = Settings(conf=0.001, iou=0.65, every_class=True, max_boxes=100)
"""The defaults wherever a model is scored against labels."""
