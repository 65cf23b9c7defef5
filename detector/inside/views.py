"""What each view of a model's inside looks like."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from detector.arrays import Floats, Indices, Pixels
from detector.classes import align
from detector.drawing.canvas import Canvas
from detector.drawing.painter import Colours, label_boxes, outline_boxes
from detector.drawing.palette import DISPUTED, FAINT, WHITE, Colour, tinted, track_colour
from detector.inside.card import Row, bar, card
from detector.inside.inspection import Inspection
from detector.inside.trace import Trace
from detector.models.head_output import HeadOutput, Line
from detector.ops.boxes import centres, from_centres, paired_iou
from detector.ops.grid import Level
from detector.system.wording import counted

_DIMMING, _HEAT_OPACITY, _FADING = 0.45, 0.62, -0.4
_GRID_LINE, _FUNNEL = (110, 116, 130), (96, 165, 250)
_CANDIDATE_COLOURS = 10
_SMALLEST_TEXT, _LINES_ACROSS = 11, 52
"""On a small picture a card's text shrinks, so that it covers about half of the width."""
_TOP_LEFT, _TOP_RIGHT, _BOTTOM_LEFT = (0, 0), (1, 0), (0, 1)


@dataclass(frozen=True, eq=False)
class Inside:
    """One model's view of one frame."""

    trace: Trace
    inspection: Inspection
    caption: str
    picked: int | None
    """The final box to explain."""

    @property
    def explanation(self) -> list[Line]:
        return [] if self.picked is None else self.trace.explain(self.picked)


def paint_inside(canvas: Canvas, inside: Inside, colours: Colours) -> None:
    paint = {"grid": _paint_grid, "candidates": _paint_candidates, "nms": _paint_nms, "box": _paint_box}
    paint[inside.inspection.view](canvas, inside, colours)


def funnel(trace: Trace) -> list[tuple[str, int]]:
    """How many there are at each stage."""
    stages = [("candidates", trace.above_threshold), ("final boxes", len(trace.final))]
    if trace.grid is None:
        return stages
    cells = sum(level.rows * level.columns for level in trace.grid.levels)
    slots = len(trace.grid.slots)
    return [("cells", cells), *([("anchors", slots)] if slots > cells else []), *stages]


def _paint_cards(
    canvas: Canvas,
    inside: Inside,
    heading: str,
    rows: Sequence[Row] = (),
    corner: tuple[int, int] = _TOP_LEFT,
) -> None:
    """The funnel, and what the view has to say. They go over the boxes, and labels then avoid them."""
    stages = funnel(inside.trace)
    most = math.log(2 + max(count for _, count in stages))
    bars = [Row(name, f"{count:>6,}", bar=bar(_FUNNEL, math.log1p(count) / most)) for name, count in stages]
    height = max(_SMALLEST_TEXT, min(canvas.text_height, canvas.width // _LINES_ACROSS))
    canvas.card(card(inside.caption[-32:], bars, height), *_BOTTOM_LEFT)
    canvas.card(card(heading, rows, height), *corner)


def _paint_grid(canvas: Canvas, inside: Inside, colours: Colours) -> None:
    grid, label = inside.trace.grid, inside.inspection.label
    class_id = int(align([label], grid.names)[0]) if grid and label else None
    if grid is None or class_id == -1:
        canvas.dim(_DIMMING)
        lack = "does not show its grid" if grid is None else f"has no class {label}"
        _paint_cards(canvas, inside, f"Grid: this model {lack}")
        return
    levels = list(zip(grid.levels, grid.heat(class_id), strict=True))
    levels = [each for each in levels if each[0].stride == inside.inspection.stride] or levels
    finest, coarsest, conf = levels[0][0], levels[-1][0], inside.trace.settings.conf
    hottest = np.maximum.reduce([_on_cells_of(finest, level, heat) for level, heat in levels])
    canvas.cells(_heat_colours(hottest), _extent(grid, finest), _HEAT_OPACITY)
    canvas.thin_outlines(_rows_and_columns(grid, coarsest), _GRID_LINE)

    rows = []
    for level, heat in levels:
        cells = np.argwhere(heat >= conf)[:, ::-1]
        canvas.thin_outlines(grid.letterbox.to_picture(np.hstack([cells, cells + 1]) * level.stride), WHITE)
        rows.append(
            Row(
                f"stride {level.stride}",
                f"{level.columns} × {level.rows} cells, {len(cells)} over {conf:.2f}",
            )
        )
    rows.append(Row("colours", "0 to 1", bar=_heat_colours(np.linspace(0, 1, 32)[None])[0]))
    shown = f"the score of {label}" if label else "objectness" if grid.has_objectness else "the best score"
    _paint_cards(canvas, inside, f"Grid: {shown}", rows)


def _on_cells_of(finest: Level, level: Level, heat: Floats) -> Floats:
    rows, columns = (
        np.arange(count) * finest.stride // level.stride for count in (finest.rows, finest.columns)
    )
    return heat[rows][:, columns]


def _heat_colours(heat: Floats) -> Pixels:
    levels = (255 * heat.clip(0, 1)).astype(np.uint8)
    return cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_INFERNO), cv2.COLOR_BGR2RGB)


def _extent(grid: HeadOutput, level: Level) -> Floats:
    return grid.letterbox.to_picture(np.array([0, 0, level.columns, level.rows]) * level.stride)


def _rows_and_columns(grid: HeadOutput, level: Level) -> Floats:
    """Every other row and column as a box, whose outlines together draw the grid."""
    rows = [(0, row, level.columns, row + 1) for row in range(1, level.rows, 2)]
    columns = [(column, 0, column + 1, level.rows) for column in range(1, level.columns, 2)]
    return grid.letterbox.to_picture(np.array(rows + columns).reshape(-1, 4) * level.stride)


def _paint_candidates(canvas: Canvas, inside: Inside, colours: Colours) -> None:
    """A box, its cell and the line between them share a colour, so that close boxes stay apart."""
    trace = inside.trace
    boxes, origins, has_cell = trace.candidates.boxes, trace.origins, trace.has_cell
    canvas.dim(_DIMMING)
    canvas.thin_outlines(origins[has_cell], _GRID_LINE)
    # By slot, a cell keeps its colour from frame to frame.
    numbers = (
        np.where(trace.slots >= 0, trace.slots + trace.slots // 32, np.arange(len(boxes)))
        % _CANDIDATE_COLOURS
    )
    for colour, own in _by_colour([track_colour(1 + number) for number in numbers.tolist()]):
        canvas.thin_outlines(boxes[own], colour)
        tied = own[has_cell[own]]
        _dots(canvas, centres(origins[tied]), colour, weight=4)
        _tie(canvas, centres(origins[tied]), _nearest_corners(boxes[tied], centres(origins[tied])), colour)

    rows = [Row("each dot", "marks the cell that predicted a box")] if has_cell.any() else []
    if len(boxes) < trace.above_threshold:
        rows.append(Row("drawn", f"only the best {len(boxes):,}"))
    heading = f"Candidates: {counted(trace.above_threshold, 'box', 'boxes')} over {trace.settings.conf:.2f}"
    _paint_cards(canvas, inside, heading, rows)


def _nearest_corners(boxes: Floats, points: Floats) -> Floats:
    return np.where(points < centres(boxes), boxes[:, :2], boxes[:, 2:])


def _tie(canvas: Canvas, starts: Floats, ends: Floats, colour: Colour, weight: float = 0.5) -> None:
    canvas.paths(np.stack([starts, ends], axis=1), colour, weight=weight)


def _by_colour(colours: Sequence[Colour]) -> Iterator[tuple[Colour, Indices]]:
    """Each colour and where it stands, since one call draws many boxes far sooner than many calls."""
    positions = defaultdict(list)
    for position, colour in enumerate(colours):
        positions[colour].append(position)
    return ((colour, np.array(own)) for colour, own in positions.items())


def _paint_nms(canvas: Canvas, inside: Inside, colours: Colours) -> None:
    trace, step = inside.trace, inside.inspection.step
    found, origins = trace.candidates, centres(trace.origins)
    removed_by = np.full(len(found), -1) if trace.removed_by is None else trace.removed_by
    done = len(found) if step is None or trace.removed_by is None else min(step, len(found))
    canvas.dim(_DIMMING)
    canvas.thin_outlines(found.boxes[done:], FAINT)

    removed = np.flatnonzero(removed_by[:done] >= 0)
    for colour, own in _by_colour([colours[label] for label in found[removed].labels]):
        losers, winners = removed[own], removed_by[removed[own]]
        canvas.thin_outlines(found.boxes[losers], tinted(colour, _FADING))
        _tie(canvas, origins[losers], origins[winners], colour)
        _dots(canvas, origins[losers], tinted(colour, _FADING), weight=3)
    survivors = trace.final[trace.kept < done]
    survivor_colours = [colours[label] for label in survivors.labels]
    outline_boxes(canvas, survivors, survivor_colours)
    for colour, own in _by_colour(survivor_colours):
        _dots(canvas, origins[trace.kept[own]], colour, weight=5)

    if trace.removed_by is None:
        _paint_cards(canvas, inside, "NMS: this model needs none")
    elif step is None or done == 0:
        heading = f"NMS at IoU {trace.settings.iou:.2f}: {len(survivors)} kept, {len(removed)} removed"
        hint = (
            Row("grey boxes", "wait their turn")
            if done < len(found)
            else Row("faded boxes", "are tied to the box that removed them")
        )
        _paint_cards(canvas, inside, heading, [hint])
    else:
        _paint_step(canvas, inside, done - 1, int(removed_by[done - 1]))
    label_boxes(canvas, survivors, survivor_colours)


def _dots(canvas: Canvas, points: Floats, colour: Colour, weight: float) -> None:
    _tie(canvas, points, points, colour, weight)


def _paint_step(canvas: Canvas, inside: Inside, current: int, remover: int) -> None:
    trace = inside.trace
    found, limit = trace.candidates, trace.settings.iou
    box = found[current]
    if remover >= 0:
        better, overlap = found[remover], paired_iou(found.boxes[current], found.boxes[remover])
        reason = f"IoU {overlap:.2f} with {better.label} {better.score:.2f} is over {limit:.2f}"
        verdict = Row("removed", reason, DISPUTED)
        origins = centres(trace.origins)
        _tie(canvas, origins[[current]], origins[[remover]], DISPUTED, weight=1)
    elif current in trace.kept:
        verdict = Row("kept", f"no kept {box.label} has an IoU over {limit:.2f} with it", WHITE)
    else:
        verdict = Row("dropped", "it is outside the picture, or past the limit on boxes", DISPUTED)
    canvas.outline(canvas.rectangles(found.boxes[[current]])[0], verdict.colour, weight=2)
    _paint_cards(
        canvas, inside, f"NMS, box {current + 1} of {len(found)}: {box.label} {box.score:.2f}", [verdict]
    )


def _paint_box(canvas: Canvas, inside: Inside, colours: Colours) -> None:
    trace, picked = inside.trace, inside.picked
    canvas.dim(_DIMMING)
    if picked is None:
        _paint_cards(canvas, inside, "One box: there is none. Lower the confidence.")
        return
    for colour, own in _by_colour([colours[label] for label in trace.final.labels]):
        canvas.thin_outlines(trace.final.boxes[own], colour)
    chosen, candidate = trace.final[[picked]], int(trace.kept[picked])
    colour = colours[chosen.labels[0]]
    outline_boxes(canvas, chosen, [colour], thick=np.ones(1, bool))
    priors = _priors_of(trace, candidate)
    for box in priors.values():
        canvas.thin_outlines(box, WHITE)
    if priors:
        centre = centres(trace.candidates.boxes[[candidate]])
        _tie(canvas, centres(priors["cell"]), centre, WHITE)
        _dots(canvas, centre, colour, weight=5)

    ((left, _, right, _),) = canvas.rectangles(chosen.boxes)
    rows = [Row(title, text, colours.get(title, FAINT)) for title, text in inside.explanation]
    heading = "One box" if inside.inspection.click else "One box: click another to see its numbers"
    _paint_cards(canvas, inside, heading, rows, _TOP_RIGHT if left + right < canvas.width else _TOP_LEFT)
    label_boxes(canvas, chosen, [colour])
    for name, box in priors.items():
        canvas.label([name], canvas.rectangles(box)[0], WHITE, below=True)


def _priors_of(trace: Trace, candidate: int) -> dict[str, Floats]:
    """The boxes of a candidate's cell and anchor, as far as they are known."""
    if not (trace.grid and trace.has_cell[candidate]):
        return {}
    cell, anchor = trace.origins[[candidate]], trace.grid.anchor(int(trace.slots[candidate]))
    if anchor is None:
        return {"cell": cell}
    return {
        "cell": cell,
        "anchor": from_centres(centres(cell), np.multiply(anchor, trace.grid.letterbox.scale)),
    }
