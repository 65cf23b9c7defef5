"""What a user draws on a source: lines, zones and areas to blur, and the file that keeps them."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from detector.arrays import Floats, Size
from detector.errors import UserError
from detector.media.sources import Folder, Live, Source
from detector.system.files import json_bytes, read_json, user_path

Anchor = Literal["bottom", "centre"]
Entry = dict[str, Any]

REGIONS_VERSION = 2
_TIME_SLACK = 1e-3


def _table(rows: object, width: int) -> tuple[tuple[float, ...], ...]:
    """Nothing, unless they are all rows of `width` numbers. Lists and arrays would not do as a key."""
    try:
        table = np.array(rows, np.float64)
    except (TypeError, ValueError):
        return ()
    is_sound = table.ndim == 2 and table.shape[1] == width and np.isfinite(table).all()
    return tuple(map(tuple, table.tolist())) if is_sound else ()


@dataclass(frozen=True)
class Region:
    """Two points are a line, and more are a zone. They are fractions of the picture's width and height."""

    name: str
    points: tuple[tuple[float, ...], ...]
    anchor: Anchor | None = None
    """Where in its box an object is. Unless given: the bottom for a zone, and the centre for a line."""
    classes: tuple[str, ...] = ()
    """Those that it counts. With none, it counts all."""

    def __post_init__(self) -> None:
        points = _table(self.points, 2)
        if len(set(points)) < 2 or not all(-0.5 <= value <= 1.5 for point in points for value in point):
            raise UserError(
                f"Region {self.name!r} needs two or more points, as fractions of the picture from 0 to 1."
            )
        anchor = (
            str(self.anchor or ("bottom" if len(points) > 2 else "centre"))
            .strip()
            .lower()
            .replace("center", "centre")
        )
        if anchor not in get_args(Anchor):
            raise UserError(f"Region {self.name!r} has the anchor {self.anchor!r}. Choose bottom or centre.")
        classes = (self.classes,) if isinstance(self.classes, str) else tuple(map(str, self.classes or ()))
        for name, value in (("points", points), ("anchor", anchor), ("classes", classes)):
            object.__setattr__(self, name, value)

    @property
    def is_zone(self) -> bool:
        return len(self.points) > 2

    def to_entry(self) -> Entry:
        points = [list(point) for point in self.points]
        return {"name": self.name, "points": points, "anchor": self.anchor, "classes": list(self.classes)}


@dataclass(frozen=True)
class BlurArea:
    """Something that the model missed, and where it goes."""

    path: tuple[tuple[float, ...], ...]
    """Rows of seconds and x1, y1, x2, y2 as fractions of the picture. Between rows it moves evenly."""

    def __post_init__(self) -> None:
        path = tuple(sorted(_table(self.path, 5)))
        if not path or not all(-1 <= x1 < x2 <= 2 and -1 <= y1 < y2 <= 2 for _, x1, y1, x2, y2 in path):
            raise UserError(
                "An area to blur needs rows of seconds and x1, y1, x2, y2 as fractions from 0 to 1."
            )
        object.__setattr__(self, "path", path)

    def box_at(self, time: float, picture: Size) -> Floats | None:
        if not self.path[0][0] - _TIME_SLACK <= time <= self.path[-1][0] + _TIME_SLACK:
            return None
        times, *corners = zip(*self.path, strict=True)
        return np.multiply([np.interp(time, times, values) for values in corners], picture * 2)

    def to_entry(self) -> Entry:
        return {"blur": [list(row) for row in self.path]}


Mark = Region | BlurArea


def mark_from_entry(entry: Entry) -> Mark:
    if "blur" in entry:
        return BlurArea(entry["blur"])
    # Version 1 states no anchor, and went by the centre.
    return Region(
        str(entry["name"]), entry["points"], entry.get("anchor", "centre"), entry.get("classes", ())
    )


def check_names_differ(regions: Sequence[Region]) -> None:
    for name, count in Counter(region.name for region in regions).items():
        if count > 1:
            raise UserError(f"Two lines or zones are named {name!r}, so their counts would mix. Rename one.")


def check_suit_source(marks: Sequence[Mark], source: Source | Folder | None) -> None:
    if isinstance(source, Live) and any(isinstance(mark, BlurArea) for mark in marks):
        raise UserError(
            "Areas to blur are drawn on one file, and mean nothing on a live source. Remove them."
        )


def encode_regions(marks: Sequence[Mark]) -> bytes:
    return json_bytes({"version": REGIONS_VERSION, "regions": [mark.to_entry() for mark in marks]})


def load_regions(path: str | os.PathLike[str]) -> tuple[Mark, ...]:
    content = read_json(user_path(path))
    try:
        if int(content["version"]) > REGIONS_VERSION:
            raise UserError(f"{path} was saved by a newer lookonce. Upgrade lookonce to use it.")
        marks = tuple(map(mark_from_entry, content["regions"]))
    except (KeyError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise UserError(
            f"{path} is not a file of lines and zones: {cause}. Save one from the window."
        ) from None
    check_names_differ([mark for mark in marks if isinstance(mark, Region)])
    return marks
