"""What a user can choose about detection."""

from dataclasses import dataclass
from typing import Literal, get_args

from detector.errors import UserError

Suppression = Literal["greedy", "diou", "soft"]

MIN_SIZE, MAX_SIZE = 32, 4096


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
        for name, value in (("conf", self.conf), ("iou", self.iou)):
            if not 0 <= value <= 1:
                raise UserError(f"{name} is {value:g}. Give a value from 0 to 1, such as 0.5.")
        if self.size is not None and not MIN_SIZE <= self.size <= MAX_SIZE:
            raise UserError(f"size is {self.size}. Give a value from {MIN_SIZE} to {MAX_SIZE}, such as 416.")
        if self.nms not in get_args(Suppression):
            raise UserError(f"nms is {self.nms!r}. Choose from {', '.join(get_args(Suppression))}.")


SCORING = Settings(conf=0.001, iou=0.65, every_class=True, max_boxes=100)
"""The defaults wherever a model is scored against labels."""
