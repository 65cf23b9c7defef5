"""Bringing any decoded frame to what a player shows: upright, of one size, in ordinary 8-bit colour."""

from fractions import Fraction

import av
import av.filter
import numpy as np

from detector.arrays import Size
from detector.errors import UserError
from detector.media.video.colour import HDR_TRANSFERS, UNSPECIFIED, Coding
from detector.media.video.hdr import tone_map
from detector.media.video.yuv import PIXEL_FORMATS, YuvPicture

MAX_SIDE = 8192

Filters = list[tuple[str, str]]

# Browsers do not deinterlace. Blending each line with its neighbours removes the combing and delays no frame.
_BLEND_FIELDS = [
    ("convolution", ":".join(f"{plane}m=0 1 0 0 2 0 0 1 0:{plane}rdiv=0.25" for plane in range(3)))
]


class Uprighter:
    """Most videos need nothing done. The first frame fixes the size and coding of all the rest."""

    def __init__(self, pixel_aspect: Fraction | None) -> None:
        self._stored_aspect = pixel_aspect or Fraction(1)
        self._first: YuvPicture | None = None
        self._kind: tuple[object, ...] = ()
        self._graph: av.filter.Graph | None = None

    def __call__(self, frame: av.VideoFrame) -> YuvPicture:
        width, height, rotation = frame.width, frame.height, frame.rotation
        kind = (
            width,
            height,
            frame.format.name,
            frame.colorspace,
            frame.color_range,
            rotation,
            frame.interlaced_frame,
        )
        is_new = kind != self._kind
        if is_new and max(width, height) > MAX_SIDE:
            raise UserError(f"The video is {width}x{height}. Scale it to {MAX_SIDE} pixels a side or less.")
        turns = _BLEND_FIELDS * frame.interlaced_frame + _turning_filters(frame) if is_new else []
        if frame.color_trc in HDR_TRANSFERS:
            frame = tone_map(frame)
        if is_new:
            self._kind, self._graph = kind, _graph(frame, turns + self._fitting_filters(frame, turns))
        if self._graph:
            self._graph.vpush(frame)
            frame = self._graph.vpull()
        if self._first is None:
            self._first = self._describe(frame, (width, height), _swaps_sides(turns))
        return YuvPicture(frame, self._first.size, self._first.coding, self._first.pixel_aspect)

    def _describe(self, frame: av.VideoFrame, stored: Size, sideways: bool) -> YuvPicture:
        size = round(stored[0] * self._stored_aspect), stored[1]
        coding = Coding.of(frame.colorspace, frame.color_range, *stored)
        if sideways:
            return YuvPicture(frame, (size[1], size[0]), coding, 1 / self._stored_aspect)
        return YuvPicture(frame, size, coding, self._stored_aspect)

    def _fitting_filters(self, frame: av.VideoFrame, turns: Filters) -> Filters:
        to_420 = [("format", "|".join(PIXEL_FORMATS))]
        if self._first:
            first = self._first.frame
            size = f"{first.width}:{first.height}"
            matrix = (
                f":out_color_matrix={self._first.coding.matrix}"
                if frame.colorspace != first.colorspace
                else ""
            )
            colour = f"out_range={'pc' if self._first.coding.full_range else 'tv'}{matrix}"
            # Fitting leaves bars, as a player's window does, rather than stretch the picture.
            fitting = [
                ("scale", f"{size}:force_original_aspect_ratio=decrease:{colour}"),
                ("format", "yuv444p"),
            ]
            return [*fitting, ("pad", f"{size}:-1:-1"), *to_420]
        if frame.format.is_rgb or frame.format.has_palette:
            return [
                ("scale", "out_color_matrix=bt709:out_range=tv:flags=bicubic+accurate_rnd"),
                ("format", "yuv420p"),
            ]
        if _swaps_sides(turns) and frame.colorspace == UNSPECIFIED:
            # Players guess an unstated matrix from the size, and turning changes that.
            guess = Coding.of(UNSPECIFIED, 0, frame.width, frame.height).matrix
            if guess != Coding.of(UNSPECIFIED, 0, frame.height, frame.width).matrix:
                return [("setparams", f"colorspace={guess}"), *to_420]
        return to_420 if turns or frame.format.name not in PIXEL_FORMATS else []


def _swaps_sides(turns: Filters) -> bool:
    return any(name == "transpose" for name, _ in turns)


def _turning_filters(frame: av.VideoFrame) -> Filters:
    """From the display matrix, which may mirror as well as rotate."""
    stored = frame.side_data.get("DISPLAYMATRIX")
    if stored is None:
        return []
    (a, b, _), (c, d, _), _ = np.frombuffer(bytes(stored), np.int32).reshape(3, 3).tolist()
    sideways = abs(b) > abs(a)
    across, down = (c, b) if sideways else (a, d)
    steps = (("transpose", "cclock_flip", sideways), ("hflip", "", across < 0), ("vflip", "", down < 0))
    # vflip only reverses the row order in the frame's header, which the copy then makes real.
    return [(name, arguments) for name, arguments, wanted in (*steps, ("copy", "", down < 0)) if wanted]


def _graph(frame: av.VideoFrame, filters: Filters) -> av.filter.Graph | None:
    if not filters:
        return None
    graph = av.filter.Graph()
    source = graph.add(
        "buffer",
        f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1/1000:pixel_aspect=1/1"
        f":colorspace={frame.colorspace}:range={frame.color_range}",
    )
    nodes = [graph.add(name, arguments or None) for name, arguments in filters]
    graph.link_nodes(source, *nodes, graph.add("buffersink")).configure()
    return graph
