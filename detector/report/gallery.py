"""The pictures on which the models differ most, or on which one model errs most."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from detector.arrays import Mask, Pixels
from detector.detections import Detections
from detector.drawing.canvas import Canvas
from detector.drawing.compose import blurred_rgb
from detector.drawing.painter import paint_boxes
from detector.drawing.palette import finding_colour
from detector.evaluation.dataset_comparison import DatasetComparison
from detector.evaluation.mistakes import Finding, findings, tally
from detector.evaluation.video_comparison import VideoComparison
from detector.media.picture import Picture, Still, fit, shrunk
from detector.ops.matching import agree
from detector.report.charts import data_uri

_SHOWN, _SIDE = 8, 560


@dataclass(frozen=True)
class Exhibit:
    title: str
    panels: list[tuple[str, str]]
    """Captions and images."""


def _panel(picture: Picture, found: Detections, marked: Mask | None = None, scores: bool = True) -> str:
    pixels = shrunk(picture, fit(picture.size, _SIDE))
    paint_boxes(Canvas.on_rgb(pixels, picture.size), found, disputed=marked, scores=scores)
    return jpeg_uri(pixels)


def jpeg_uri(pixels: Pixels) -> str:
    _, content = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 82])
    return data_uri(content.tobytes(), "image/jpeg")


def _marked_panel(picture: Picture, marks: Sequence[Finding]) -> str:
    pixels = shrunk(picture, fit(picture.size, _SIDE))
    canvas = Canvas.on_rgb(pixels, picture.size)
    rectangles = canvas.rectangles(np.array([mark.box for mark in marks]).reshape(-1, 4))
    for mark, rectangle in zip(marks, rectangles, strict=True):
        canvas.outline(rectangle, finding_colour(mark.kind))
    for mark, rectangle in zip(marks, rectangles, strict=True):
        if mark.is_error:
            canvas.label([mark.caption], rectangle, finding_colour(mark.kind))
    return jpeg_uri(pixels)


def dataset_gallery(comparison: DatasetComparison) -> list[Exhibit]:
    dataset, results = comparison.dataset, comparison.results
    errors = np.array([result.evaluation.mistakes.by_image for result in results])
    interest = np.ptp(errors, axis=0) if len(results) > 1 else errors[0]
    exhibits = []
    for row in np.argsort(-interest, kind="stable")[: min(_SHOWN, np.count_nonzero(interest))]:
        sample = dataset.samples[row]
        picture = Still(comparison.photo(row))
        labels = Detections(sample.boxes, np.ones(len(sample.boxes)), sample.class_ids, dataset.names)
        panels = [("Labels", _panel(picture, labels, scores=False))]
        for result in results:
            found, evaluation = result.detections[row], result.evaluation
            marks = findings(sample, found[found.scores >= evaluation.conf], evaluation.scored)
            panels.append((f"{result.name}: {tally(marks)}", _marked_panel(picture, marks)))
        exhibits.append(Exhibit(sample.image.name, panels))
    return exhibits


def video_gallery(comparison: VideoComparison) -> list[Exhibit]:
    exhibits = []
    for count, results in comparison.worst:
        found, first = [result.detections for result in results], results[0]
        picture = Still(blurred_rgb(*results))
        panels = [
            (name, _panel(picture, own, marked))
            for name, own, marked in zip(comparison.names, found, agree(*found).only, strict=True)
        ]
        exhibits.append(
            Exhibit(f"{first.time:.2f} s, frame {first.frame}: {count} found by one model only", panels)
        )
    return exhibits
