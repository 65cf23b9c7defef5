"""One picture's output from an export, which has decoded its boxes inside the network."""

from dataclasses import dataclass

import numpy as np

from detector.arrays import Floats, Indices
from detector.detections import Detections
from detector.models.adapters.output_layouts import Layout
from detector.models.head_output import HeadOutput, Line
from detector.ops.boxes import centres, from_centres, sizes
from detector.ops.decode import pick_classes
from detector.ops.grid import slot_table


@dataclass(frozen=True, eq=False)
class ExportedOutput(HeadOutput):
    layout: Layout
    rows: Floats
    """One for each slot."""

    @property
    def has_objectness(self) -> bool:
        return self.layout is Layout.YOLOV5

    @property
    def slots(self) -> Indices:
        return slot_table(self.levels, anchors_first=True)

    def decode(self, floor: float, every_class: bool) -> tuple[Detections, Indices]:
        rows = self.rows
        slots: Indices
        if self.layout.is_finished:
            slots = np.flatnonzero(rows[:, 4] >= floor)
            scores, class_ids = rows[slots, 4], rows[slots, 5].astype(np.intp)
        elif self.has_objectness:
            likely = np.flatnonzero(rows[:, 4] >= floor)
            picked, class_ids, scores = pick_classes(self._class_scores(rows[likely]), floor, every_class)
            slots = likely[picked]
        else:
            slots, class_ids, scores = pick_classes(self._class_scores(rows), floor, every_class)
        return Detections(self._boxes(rows[slots, :4]), scores, class_ids, self.names), slots

    def scores(self, class_id: int | None) -> Floats:
        if class_id is not None:
            return self._class_scores(self.rows)[:, class_id]
        return self.rows[:, 4] if self.has_objectness else self._class_scores(self.rows).max(axis=1)

    def explain(self, slot: int, class_id: int) -> list[Line]:
        row = self.rows[slot]
        (box,) = self._boxes(row[None, :4])
        (x, y), (width, height) = centres(box), sizes(box)
        lines = [
            self._cell_line(slot) if self.levels else Line("output row", f"{slot} of {len(self.rows)}"),
            Line("raw box", "  ".join(f"{value:.3f}" for value in row[:4])),
            Line("centre", f"{x:.1f}, {y:.1f}, decoded inside the network"),
            Line("size", f"{width:.1f} × {height:.1f}"),
        ]
        if self.layout.is_finished:
            return [*lines, Line(self.names[class_id], f"{row[4]:.3f}")]
        (scores,) = self._class_scores(row[None])
        for each in self._leading_classes(scores, class_id):
            product = f"{row[4]:.3f} × {row[5 + each]:.3f} = " if self.has_objectness else ""
            lines.append(Line(self.names[each], f"{product}{scores[each]:.3f}"))
        return lines

    def _class_scores(self, rows: Floats) -> Floats:
        if self.has_objectness:
            return rows[:, 4:5] * rows[:, 5 : 5 + len(self.names)]
        return rows[:, 4 : 4 + len(self.names)]

    def _boxes(self, values: Floats) -> Floats:
        """In input pixels."""
        boxes = values if self.layout is Layout.END_TO_END else from_centres(values[:, :2], values[:, 2:])
        return boxes * np.array(self.letterbox.padded * 2, np.float32) if self.layout.is_detr else boxes
