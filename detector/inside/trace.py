"""The way of one picture from the network's output to its final boxes."""

from dataclasses import dataclass

import numpy as np

from detector.arrays import Floats, Indices, Mask
from detector.detections import Detections
from detector.models.head_output import HeadOutput, Line
from detector.ops.boxes import centres, from_centres
from detector.settings import Settings


@dataclass(frozen=True, eq=False)
class Trace:
    settings: Settings
    output: HeadOutput | None
    """None if the model keeps it to itself."""
    above_threshold: int
    candidates: Detections
    """Those above the threshold, best first. Of very many, it holds the best and the kept ones."""
    slots: Indices
    """Each candidate's place in `output`, or -1, as for one from a tile."""
    removed_by: Indices | None
    """For each candidate, the one that suppressed it, or -1. None if the model needs no NMS."""
    kept: Indices
    """For each final box, its candidate."""
    final: Detections

    @property
    def grid(self) -> HeadOutput | None:
        return self.output if self.output and self.output.levels else None

    @property
    def has_cell(self) -> Mask:
        return (self.slots >= 0) & (self.grid is not None)

    @property
    def origins(self) -> Floats:
        """Each candidate's cell, or the bare centre of one that has none."""
        boxes, has_cell = self.candidates.boxes, self.has_cell
        origins = from_centres(centres(boxes), np.zeros(2))
        if self.grid:
            origins[has_cell] = self.grid.cell_boxes(self.slots[has_cell])
        return origins

    def explain(self, number: int) -> list[Line]:
        """How a final box came about."""
        candidate, box = self.kept[number], self.final.boxes[number]
        slot, class_id = int(self.slots[candidate]), int(self.final.class_ids[number])
        corners = Line("final box", "x {:.1f} to {:.1f}, y {:.1f} to {:.1f}".format(*box[[0, 2, 1, 3]]))
        if self.output is None or slot < 0:
            source = "a tile of the picture" if self.output else "the model, which hides its raw numbers"
            score = Line(self.final.names[class_id], f"{self.final.scores[number]:.3f}")
            return [Line("from", source), score, corners]
        letterbox = self.output.letterbox
        padding = f"less {letterbox.left}, {letterbox.top}; " if letterbox.left or letterbox.top else ""
        scale = Line("to picture", "{}× {:.3f}, {:.3f}; cut at the edges".format(padding, *letterbox.scale))
        return [*self.output.explain(slot, class_id), scale, corners]
