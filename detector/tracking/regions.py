"""Lines and zones, and the file that keeps them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from detector.errors import UserError
from detector.system.files import json_bytes, read_json, user_path

REGIONS_VERSION = 1


@dataclass(frozen=True)
class Region:
    """Two points are a line, and more are a zone. They are fractions of the picture's width and height."""

    name: str
    points: tuple[tuple[float, float], ...]

    def __post_init__(self) -> None:
        try:
            points = tuple((float(x), float(y)) for x, y in self.points)
        except (TypeError, ValueError):
            points = ()
        object.__setattr__(self, "points", points)  # Lists and arrays would not do as a key.
        if len(set(points)) < 2 or not all(-0.5 <= value <= 1.5 for point in points for value in point):
            raise UserError(
                f"Region {self.name!r} needs two or more points, as fractions of the picture from 0 to 1."
            )

    @classmethod
    def from_entry(cls, entry: dict[str, Any]) -> "Region":
        return cls(str(entry["name"]), entry["points"])

    def to_entry(self) -> dict[str, Any]:
        return {"name": self.name, "points": [list(point) for point in self.points]}

    @property
    def is_zone(self) -> bool:
        return len(self.points) > 2


def encode_regions(regions: Sequence[Region]) -> bytes:
    return json_bytes({"version": REGIONS_VERSION, "regions": [region.to_entry() for region in regions]})


def load_regions(path: str | os.PathLike[str]) -> tuple[Region, ...]:
    content = read_json(user_path(path))
    try:
        if content["version"] > REGIONS_VERSION:
            raise UserError(f"{path} was saved by a newer lookonce. Upgrade lookonce to use it.")
        return tuple(map(Region.from_entry, content["regions"]))
    except (KeyError, TypeError, ValueError) as error:
        raise UserError(
            f"{path} is not a file of lines and zones ({error!r}). Save one from the window."
        ) from None
