"""What the window remembers, and what the command line changes of that."""

import json
import os
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import platformdirs

from detector.arrays import Size
from detector.errors import UserError
from detector.media.sources import Folder, Source
from detector.media.video.camera import DEFAULT_RESOLUTION
from detector.models.catalogue import NANO
from detector.settings import Settings
from detector.system.files import patiently, unused_name, write_json
from detector.system.hardware import Device
from detector.system.redaction import address_key, redact
from detector.tracking.regions import Mark, mark_from_entry

if TYPE_CHECKING:
    from detector.editing.document import Document

PREFERENCES_VERSION = 2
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
    boxes: bool = True
    overlay: bool = False
    mirror: bool = False
    """Of cameras alone."""
    loop: bool = False
    section: str = ""
    """The one of the side panel that is open."""
    resolution: Size = DEFAULT_RESOLUTION
    theme: str = "system"
    geometry: str = ""
    folder: str = ""
    recent: list[str] = field(default_factory=list)
    """Paths, and addresses with their passwords masked."""
    regions: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """The lines, zones and areas to blur of each source."""

    @property
    def settings(self) -> Settings:
        classes = None if self.classes is None else tuple(self.classes)
        return Settings(self.size, self.conf, self.iou, classes, tiles=self.tiles)

    def remember(self, source: str) -> None:
        self.recent = [source, *(each for each in self.recent if each != source)][:_MOST_RECENT]

    def marks_of(self, source: str) -> tuple[Mark, ...]:
        return tuple(map(mark_from_entry, self.regions.get(source, ())))

    def keep_marks(self, source: str, marks: tuple[Mark, ...]) -> None:
        entries = self.regions | {source: [mark.to_entry() for mark in marks]}
        self.regions = {name: own for name, own in entries.items() if own}

    def save_changes(self, since: "Preferences") -> None:
        """Over what the file holds now, which another window may have changed."""
        stored, _ = Preferences.load()
        for name, value in vars(self).items():
            if name == "regions":
                for source in value.keys() | since.regions.keys():
                    if value.get(source) != since.regions.get(source):
                        stored.keep_marks(source, self.marks_of(source))
            elif value != getattr(since, name):
                setattr(stored, name, value)
        preferences_file().parent.mkdir(parents=True, exist_ok=True)
        write_json(preferences_file(), {"version": PREFERENCES_VERSION, **asdict(stored)})

    @classmethod
    def load(cls) -> tuple["Preferences", str | None]:
        """Also returns what was wrong with a file that had to be set aside."""
        path = preferences_file()
        if not path.exists():
            return cls(), None
        try:
            stored = json.loads(patiently(path.read_bytes))
            loaded = cls(**{each.name: stored[each.name] for each in fields(cls) if each.name in stored})
            loaded._check_and_mask()
            if stored["version"] > PREFERENCES_VERSION:
                raise UserError("it is from a newer lookonce")
        except (ValueError, TypeError, KeyError, AttributeError, UserError) as error:
            aside = path.replace(unused_name(path.with_suffix(".unread")))
            return cls(), f"The settings could not be read ({error}), and were moved to {aside}."
        return loaded, None

    def _check_and_mask(self) -> None:
        width, height = self.resolution
        self.resolution = int(width), int(height)
        texts = [
            *self.models,
            *self.recent,
            self.section,
            *self.blur,
            *(self.settings.classes or ()),
            self.theme,
            self.geometry,
            self.folder,
        ]
        if not all(isinstance(text, str) for text in texts) or len(self.models) not in (1, 2):
            raise TypeError("a value is of the wrong kind")
        for source in self.regions:
            self.marks_of(source)
        # Masked again, since a file may be from a release that knew fewer kinds of secret.
        self.recent = [redact(each) if "://" in each else each for each in self.recent]
        self.regions = {address_key(key) if "://" in key else key: own for key, own in self.regions.items()}


@dataclass(frozen=True)
class Launch:
    """What the command line asks of the window."""

    source: Source | Folder | None = None
    preferences: dict[str, Any] = field(default_factory=dict)
    """Given on the command line, over those remembered."""
    marks: tuple[Mark, ...] | None = None
    device: Device = field(default_factory=Device)
    options: dict[str, Any] = field(default_factory=dict)
    """Those of `preferences` that only a job can check."""
    document: "Document | None" = None
    """To open in the editor, which then shows in place of the main window."""
    editor_models: list[str] = field(default_factory=list)
    present: bool = False
