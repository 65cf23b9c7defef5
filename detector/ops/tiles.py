"""Cutting a large picture into overlapping tiles, so that small objects keep their pixels."""

import math

import numpy as np

from detector.arrays import Size
from detector.detections import Detections

Tile = tuple[int, int, int, int]

_OVERLAP = 0.25
_MOST_TILES_A_SIDE = 6
_EDGE = 0.01


def plan_tiles(picture: Size, input_size: int) -> list[Tile]:
    """Equal tiles that cover the picture; none if the network already sees it near full size."""
    side = max(
        round(1.5 * input_size), math.ceil(max(picture) / (1 + (_MOST_TILES_A_SIDE - 1) * (1 - _OVERLAP)))
    )
    if max(picture) <= side:
        return []
    width, height = (min(side, length) for length in picture)
    return [
        (x, y, x + width, y + height) for y in _starts(picture[1], height) for x in _starts(picture[0], width)
    ]


def _starts(length: int, side: int) -> list[int]:
    count = 1 + math.ceil((length - side) / (side * (1 - _OVERLAP)))
    return np.linspace(0, length - side, count).round().astype(int).tolist()


def from_tile(found: Detections, tile: Tile, picture: Size) -> Detections:
    """A tile's boxes in picture pixels, less those that a cut runs through.

    A neighbouring tile, or the pass over the whole picture, sees such an object entire.
    """
    boxes = found.boxes + np.array(tile[:2] * 2, np.float32)
    margin = _EDGE * max(tile[2] - tile[0], tile[3] - tile[1])
    is_cut = np.array(tile) != (0, 0, *picture)
    touches = (boxes - tile) * (1, 1, -1, -1) < margin
    return found.with_boxes(boxes)[~(touches & is_cut).any(axis=1)]
