"""Detections and counts as JSON Lines or CSV."""

import csv
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, Self

from detector.errors import UserError
from detector.result import Result
from detector.system.outputs import Output
from detector.tracking.counting import Crossing

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

Row = dict[str, Any]


def check_records_name(path: Path) -> None:
    if path.suffix.lower() not in (".jsonl", ".csv"):
        raise UserError(f"Cannot tell what to write as {path.name}. End the name in .jsonl or .csv.")


class Records(ABC):
    """Writes an output's partial file."""

    columns: ClassVar[tuple[str, ...]]
    version: ClassVar[int]

    def __init__(self, output: Output, source: str | None = None, live: bool = False) -> None:
        """`source` names the file in each row, for records to be joined. `live` rows outlast a kill."""
        self._output = output
        self._lead = {"source": source} if source else {}
        with output.naming_failures():
            self._file = output.partial.open(
                "w", buffering=1 if live else -1, encoding="utf-8", errors="backslashreplace", newline=""
            )
            self._table = None
            if output.path.suffix.lower() == ".csv":
                columns = (*self._lead, "frame", "time", *self.columns, "version")
                self._table = csv.DictWriter(self._file, columns)
                self._table.writeheader()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            self._file.close()

    def write(self, result: Result) -> None:
        lead = self._lead | {"frame": result.frame, "time": round(result.time, 6)}
        with self._output.naming_failures():
            for row in self._table_rows(result) if self._table else self._json_rows(result):
                whole = lead | row | {"version": self.version}
                if self._table:
                    self._table.writerow({key: _as_text(value) for key, value in whole.items()})
                else:
                    self._file.write(json.dumps(whole, ensure_ascii=False) + "\n")

    def finish(self) -> None:
        with self._output.naming_failures():
            self._file.close()

    @abstractmethod
    def _table_rows(self, result: Result) -> Iterator[Row]: ...

    def _json_rows(self, result: Result) -> Iterator[Row]:
        return self._table_rows(result)


def _as_text(value: Any) -> Any:
    """Keeps a spreadsheet from running a class or file name as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


class DetectionRecords(Records):
    columns = ("label", "score", "x1", "y1", "x2", "y2", "track", "carried")
    version = 1

    def _entries(self, result: Result) -> Iterator[Row]:
        for each in result.detections:
            entry = {
                "box": [round(value, 2) for value in each.box],
                "score": round(each.score, 4),
                "label": each.label,
            }
            yield entry if each.track is None else entry | {"track": each.track}

    def _json_rows(self, result: Result) -> Iterator[Row]:
        yield {"detections": list(self._entries(result)), "carried": result.carried}

    def _table_rows(self, result: Result) -> Iterator[Row]:
        for entry in self._entries(result):
            corners = dict(zip(("x1", "y1", "x2", "y2"), entry.pop("box"), strict=True))
            yield entry | corners | {"carried": int(result.carried)}


class CountRecords(Records):
    columns = Crossing._fields
    version = 2

    def _table_rows(self, result: Result) -> Iterator[Row]:
        return (crossing._asdict() for crossing in result.crossings)
