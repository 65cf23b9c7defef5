"""All that is drawn on one frame of the live view, alike on the screen, in a snapshot and in a recording."""

from collections.abc import Sequence
from dataclasses import dataclass

from detector.arrays import Pixels
from detector.drawing.canvas import Canvas
from detector.drawing.compose import painted_rgb, painted_yuv
from detector.drawing.painter import colours_of, paint_annotations, paint_blur, pane_count
from detector.inside.views import Inside, paint_inside
from detector.media.picture import Picture
from detector.media.video.yuv import YuvPicture
from detector.result import Result


@dataclass(frozen=True, eq=False)
class Drawing:
    picture: Picture
    results: tuple[Result, ...]
    insides: tuple[Inside, ...]
    """If there are any, they take the place of the results' boxes."""
    captions: Sequence[str]
    overlay: bool
    mirrored: bool

    @property
    def panes(self) -> int:
        return len(self.insides) or pane_count(self.results, self.overlay)

    def paint(self, canvases: Sequence[Canvas]) -> None:
        """Given one canvas for two models, it overlays their boxes, or shows the inside of the first."""
        for canvas in canvases:
            paint_blur(canvas, self.results)
            if self.mirrored:
                canvas.mirror()
        for canvas, inside in zip(canvases, self.insides, strict=False):
            paint_inside(canvas, inside, colours_of(self.results))
        if self.results and not self.insides:
            paint_annotations(canvases, self.results, self.captions)

    def rgb(self) -> Pixels:
        return painted_rgb(self.picture, self.panes, self.paint)

    def yuv(self, most_panes: int) -> YuvPicture:
        return painted_yuv(self.picture, min(self.panes, most_panes), self.paint)
