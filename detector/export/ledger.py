"""The hidden folder in which a folder run keeps the proof of what it has finished."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from detector.errors import UserError
from detector.pipeline.job import Job
from detector.system.files import content_key, json_bytes, write_json

LEDGER_VERSION = 2
FOLDER_NAME = ".lookonce"


def text_key(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:24]


def job_key(job: Job) -> str:
    """Changes with the models' content and with any option. Options at their defaults do not count."""
    usual = Job(job.models)
    given = {**vars(job), **vars(job.settings), "regions": [region.to_entry() for region in job.regions]}
    defaults = {**vars(usual), **vars(usual.settings), "regions": []}
    changed = {name: value for name, value in given.items() if name != "settings" and value != defaults[name]}
    return text_key(json.dumps([[model.digest() for model in job.models], changed], sort_keys=True))


@dataclass(frozen=True)
class Receipt:
    """That this content was made from that source by that job."""

    content: str
    source: str
    job: str


class Ledger:
    def __init__(self, output: Path) -> None:
        self.folder = output / FOLDER_NAME
        self._run_file = self.folder / "run.json"
        self._run = _read_object(self._run_file)
        if self._run.get("version", LEDGER_VERSION) > LEDGER_VERSION:
            raise UserError(f"{output} was annotated by a newer lookonce. Upgrade lookonce to go on with it.")

    def was_for_another_job(self, job: Job) -> bool:
        if "job" in self._run:
            return self._run["job"] != job_key(job)
        return "choices" in self._run and self._run["choices"] != _version_1_choices(job)

    def begin(self, key: str, keep_version_1: bool) -> None:
        if not keep_version_1:
            self._run.pop("choices", None)
        self._run |= {"version": LEDGER_VERSION, "job": key}
        self.folder.mkdir(parents=True, exist_ok=True)
        write_json(self._run_file, self._run)

    def receipt(self, name: str, path: Path) -> Receipt | None:
        """None unless `path` is still, to the byte, what a run here wrote."""
        with suppress(TypeError, OSError):
            receipt = Receipt(**_read_object(self._receipt_file(name)))
            if content_key(path) == receipt.content:
                return receipt
        return None

    def record(self, name: str, receipt: Receipt) -> None:
        """Comes before the file gets its name, so that no kill leaves one of ours without its receipt."""
        self._receipt_file(name).write_bytes(json_bytes(asdict(receipt)))

    def _receipt_file(self, name: str) -> Path:
        return self.folder / f"{text_key(name)}.json"

    # Version 1 kept the options as text, and for each source its size and time.

    @property
    def has_version_1_options(self) -> bool:
        return "choices" in self._run

    def version_1_wrote(self, source_name: str, path: Path) -> bool:
        with suppress(OSError):
            return path.stat().st_mtime_ns <= (self.folder / text_key(source_name)).stat().st_mtime_ns
        return False

    def version_1_source_is_unchanged(self, source_name: str, source: Path) -> bool:
        status = source.stat()
        stamp = (self.folder / text_key(source_name)).read_bytes()
        return stamp == f"{status.st_size} {status.st_mtime_ns}".encode()

    def version_1_joined(self, path: Path) -> bool:
        return path.is_file() and content_key(path) in self._run.get("joined", ())


def _read_object(path: Path) -> dict[str, Any]:
    """A damaged file proves nothing, which is the same as none."""
    with suppress(FileNotFoundError, ValueError):
        if isinstance(content := json.loads(path.read_bytes()), dict):
            return content
    return {}


def _version_1_choices(job: Job) -> str:
    names = "size conf iou classes nms across_classes every_class max_boxes multi_scale tiles"
    settings = ", ".join(f"{name}={getattr(job.settings, name)!r}" for name in names.split())
    regions = [f"Region(name={region.name!r}, points={region.points!r})" for region in job.regions]
    regions_text = f"({', '.join(regions)}{',' if len(regions) == 1 else ''})"
    if not job.boxes or any(region.classes or region.anchor != "centre" for region in job.regions):
        return "options that version 1 did not have"
    effects = f"track={job.track}, blur={job.blur!r}, regions={regions_text}"
    return f"({job.captions!r}, Settings({settings}), Effects({effects}), {job.fast})"
