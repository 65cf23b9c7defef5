"""Lines and zones, and the file that keeps them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from detector.errors import UserError
from detector.system.files import read_json, write_json

REGIONS_VERSION = 1


@dataclass(frozen=True)
class Region:
    """Two points are a line, and more are a zone. They are fractions of the picture's width and height."""

    name: str
    points: tuple[tuple[float, float], ...]

    def __post_init__(self) -> None:
        values = [value for point in self.points for value in point]
        if len(set(self.points)) < 2 or not all(
            math.isfinite(value) and -0.5 <= value <= 1.5 for value in values
        ):
            raise UserError(
                f"Region {self.name!r} needs two or more points, as fractions of the picture from 0 to 1."
            )

    @classmethod
    def from_entry(cls, entry: dict[str, Any]) -> "Region":
        return cls(str(entry["name"]), tuple((float(x), float(y)) for x, y in entry["points"]))

    @property
    def is_zone(self) -> bool:
        return len(self.points) > 2


def save_regions(regions: Sequence[Region], path: Path) -> None:
    content = {"version": REGIONS_VERSION, "regions": [vars(region) for region in regions]}
    write_json(path, content)


def load_regions(path: str | Path) -> tuple[Region, ...]:
    content = read_json(Path(path))
    try:
        if content["version"] > REGIONS_VERSION:
            raise UserError(f"{path} was saved by a newer lookonce. Upgrade lookonce to use it.")
        return tuple(map(Region.from_entry, content["regions"]))
    except (KeyError, TypeError, ValueError) as error:
        raise UserError(
            f"{path} is not a file of lines and zones ({error!r}). Save one from the window."
        ) from None
