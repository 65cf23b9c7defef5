"""What the window remembers, and what the command line changes of that."""

import json
import os
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import platformdirs

from detector.arrays import Size
from detector.errors import UserError
from detector.media.sources import Source
from detector.media.video.camera import DEFAULT_RESOLUTION
from detector.models.catalogue import NANO
from detector.settings import Settings
from detector.system.files import unused_name, write_json
from detector.tracking.regions import Region

PREFERENCES_VERSION = 1
_MOST_RECENT = 8


def preferences_file() -> Path:
    return (
        Path(os.environ.get("LOOKONCE_CONFIG") or platformdirs.user_config_dir("lookonce")) / "settings.json"
    )


@dataclass
class Preferences:
    models: list[str] = field(default_factory=lambda: [NANO])
    size: int | None = None
    conf: float = Settings.conf
    iou: float = Settings.iou
    classes: list[str] | None = None
    tiles: bool = False
    track: bool = False
    blur: list[str] = field(default_factory=list)
    overlay: bool = False
    resolution: Size = DEFAULT_RESOLUTION
    theme: str = "system"
    geometry: str = ""
    folder: str = ""
    recent: list[str] = field(default_factory=list)
    """Paths, and addresses with their passwords masked."""
    regions: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """For each source."""

    @property
    def settings(self) -> Settings:
        classes = None if self.classes is None else tuple(self.classes)
        return Settings(self.size, self.conf, self.iou, classes, tiles=self.tiles)

    def remember(self, source: str) -> None:
        self.recent = [source, *(each for each in self.recent if each != source)][:_MOST_RECENT]

    def regions_of(self, source: str) -> tuple[Region, ...]:
        return tuple(map(Region.from_entry, self.regions.get(source, ())))

    def keep_regions(self, source: str, regions: tuple[Region, ...]) -> None:
        self.regions[source] = [asdict(region) for region in regions]
        self.regions = {name: entries for name, entries in self.regions.items() if entries}

    def save(self) -> None:
        preferences_file().parent.mkdir(parents=True, exist_ok=True)
        write_json(preferences_file(), {"version": PREFERENCES_VERSION, **asdict(self)})

    @classmethod
    def load(cls) -> tuple["Preferences", str | None]:
        """Also returns what was wrong with a file that had to be set aside."""
        path = preferences_file()
        if not path.exists():
            return cls(), None
        try:
            stored = json.loads(path.read_bytes())
            loaded = cls(**{each.name: stored[each.name] for each in fields(cls) if each.name in stored})
            loaded._check()
            if stored["version"] > PREFERENCES_VERSION:
                raise UserError("it is from a newer lookonce")
        except (ValueError, TypeError, KeyError, AttributeError, UserError) as error:
            aside = path.replace(unused_name(path.with_suffix(".unread")))
            return cls(), f"The settings could not be read ({error}), and were moved to {aside}."
        return loaded, None

    def _check(self) -> None:
        width, height = self.resolution
        self.resolution = int(width), int(height)
        texts = [
            *self.models,
            *self.recent,
            *self.blur,
            *(self.settings.classes or ()),
            self.theme,
            self.geometry,
            self.folder,
        ]
        if not all(isinstance(text, str) for text in texts) or len(self.models) not in (1, 2):
            raise TypeError("a value is of the wrong kind")
        for source in self.regions:
            self.regions_of(source)


@dataclass(frozen=True)
class Launch:
    """What the command line asks of the window."""

    source: Source | None = None
    preferences: dict[str, Any] = field(default_factory=dict)
    """Given on the command line, over those remembered."""
    regions: tuple[Region, ...] | None = None
    device: str = "cpu"
