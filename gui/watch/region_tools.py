"""Drawing, saving and loading lines and zones, and saving what they counted."""

import itertools

from PyQt6.QtWidgets import QWidget

from detector.export.records import CountRecords, check_records_name
from detector.media.sources import path_of
from detector.system.outputs import Claims
from detector.tracking.regions import Region, encode_regions, load_regions
from gui.actions import action
from gui.banner import Banner
from gui.dialogs import Dialogs
from gui.watch.session import Session
from gui.watch.stage import Stage

_FILES = "Lines and zones (*.json)"
_HOW = {
    "line": "Click the two ends of the line. Esc cancels.",
    "zone": "Click each corner of the zone, and double-click the last. Esc cancels.",
}


class RegionTools:
    def __init__(
        self, parent: QWidget, session: Session, stage: Stage, dialogs: Dialogs, banner: Banner
    ) -> None:
        self._session, self._stage, self._dialogs, self._banner = session, stage, dialogs, banner
        self.line = action(parent, "Line", lambda: self._draw("line"), "L", "line")
        self.zone = action(parent, "Zone", lambda: self._draw("zone"), "Z", "zone")
        self.undo = action(
            parent, "Remove the Last", lambda: session.set_regions(session.regions[:-1]), "Ctrl+Z"
        )
        self.load = action(parent, "Load Lines and Zones…", self._load)
        self.save = action(parent, "Save Lines and Zones…", self._save)
        self.counts = action(parent, "Save Counts…", self._save_counts)
        self.commands = [self.line, self.zone, self.undo, None, self.load, self.save, self.counts]
        stage.region_drawn.connect(self._add)

    def refresh(self) -> None:
        view = self._session.view
        for each in (self.line, self.zone, self.load):
            each.setEnabled(view is not None)
        for each in (self.undo, self.save, self.counts):
            each.setEnabled(bool(view and self._session.regions))

    def cancel(self) -> None:
        self._stage.draw_region(None)
        self._banner.stop_waiting()

    def _draw(self, kind: str) -> None:
        self._stage.draw_region(kind)
        self._banner.show_waiting(_HOW[kind])

    def _add(self, points: tuple[tuple[float, float], ...]) -> None:
        regions = self._session.regions
        names = (f"{'zone' if len(points) > 2 else 'line'} {number}" for number in itertools.count(1))
        name = next(name for name in names if name not in [region.name for region in regions])
        self._banner.stop_waiting()
        self._session.set_regions((*regions, Region(name, points)))

    def _load(self) -> None:
        if path := self._dialogs.existing_file("Load lines and zones", _FILES):
            self._session.set_regions(load_regions(path))

    def _save(self) -> None:
        if path := self._dialogs.new_file("Save lines and zones", "regions.json", _FILES):
            with Claims(sources=[path_of(self._session.source)]) as claims:
                claims.file(path, replace=True).save(encode_regions(self._session.regions))
            self._banner.show_news(
                f"Saved {path}. To count in a whole file, give it to lookonce annotate as --regions."
            )

    def _save_counts(self) -> None:
        if path := self._dialogs.new_file("Save the counts", "counts.csv", "Records (*.csv *.jsonl)"):
            check_records_name(path)
            with Claims() as claims:
                output = claims.file(path, replace=True)
                with CountRecords(output) as records:
                    for result in self._session.engine.presenter.crossings:
                        records.write(result)
                    records.finish()
                output.commit()
            self._banner.show_news(f"Saved {path}")
