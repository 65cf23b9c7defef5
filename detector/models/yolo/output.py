"""Our own head's raw output for one picture."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from detector.arrays import Floats, Indices
from detector.detections import Detections
from detector.models.head_output import HeadOutput, Line
from detector.ops.decode import MAX_LOG_SIZE, HeadSpec, decode, decode_slots, raw_column, raw_rows, sigmoid


@dataclass(frozen=True, eq=False)
class YoloOutput(HeadOutput):
    head: HeadSpec
    raw: Sequence[Floats]
    """For each level, `(rows, columns, anchors, 5 + classes)`."""

    def decode(self, floor: float, every_class: bool) -> tuple[Detections, Indices]:
        return decode(self.raw, self.head, floor, every_class)

    def scores(self, class_id: int | None) -> Floats:
        objectness = sigmoid(raw_column(self.raw, 4))
        return objectness if class_id is None else objectness * sigmoid(raw_column(self.raw, 5 + class_id))

    def anchor(self, slot: int) -> tuple[float, float]:
        _, _, level, anchor = self.slots[slot]
        return self.head.anchors[level][anchor]

    def explain(self, slot: int, class_id: int) -> list[Line]:
        column, row, level, _ = self.slots[slot]
        stride, (anchor_width, anchor_height) = self.levels[level].stride, self.anchor(slot)
        tx, ty, tw, th, objectness_logit, *class_logits = raw_rows(self.raw, np.array([slot]))[0]
        (x, y), (width, height), objectness, scores = (
            values[0] for values in decode_slots(self.raw, self.head, np.array([slot]))
        )
        return [
            self._cell_line(slot),
            Line("anchor", f"{anchor_width:g} × {anchor_height:g}"),
            Line("tx ty tw th", f"{tx:.3f}  {ty:.3f}  {tw:.3f}  {th:.3f}"),
            Line("centre x", f"({self._offset(tx)} + {column}) × {stride} = {x:.1f}"),
            Line("centre y", f"({self._offset(ty)} + {row}) × {stride} = {y:.1f}"),
            Line("width", f"{anchor_width:g} × exp({min(tw, MAX_LOG_SIZE):.3f}) = {width:.1f}"),
            Line("height", f"{anchor_height:g} × exp({min(th, MAX_LOG_SIZE):.3f}) = {height:.1f}"),
            Line("objectness", f"σ({objectness_logit:.3f}) = {objectness:.3f}"),
            *(
                Line(self.names[each], f"{objectness:.3f} × σ({class_logits[each]:.3f}) = {scores[each]:.3f}")
                for each in self._leading_classes(scores, class_id)
            ),
        ]

    def _offset(self, logit: float) -> str:
        reach = self.head.centre_range
        return f"σ({logit:.3f})" if reach == 1 else f"{reach:g} × σ({logit:.3f}) - {(reach - 1) / 2:g}"
