"""Colours, as RGB."""

import zlib
from functools import lru_cache

from detector.classes import canonical

Colour = tuple[int, int, int]

WHITE, INK = (255, 255, 255), (16, 18, 24)
DISPUTED = (255, 45, 85)
REGION = WHITE
MODELS = ((0, 180, 255), (255, 159, 10))
"""For the first and the second of two models on one picture."""

_CLASSES = (
    (52, 211, 153),
    (96, 165, 250),
    (251, 191, 36),
    (192, 132, 252),
    (34, 211, 238),
    (251, 146, 60),
    (163, 230, 53),
    (244, 143, 199),
    (129, 140, 248),
    (45, 212, 191),
    (253, 224, 71),
    (216, 180, 140),
)


@lru_cache(maxsize=4096)
def class_colour(name: str) -> Colour:
    """From the name alone, so that a class has one colour in every model."""
    return _CLASSES[zlib.crc32(canonical(name).encode()) % len(_CLASSES)]


@lru_cache(maxsize=8)
def distinct_colours(names: tuple[str, ...]) -> dict[str, Colour]:
    """Each class's own colour, unless an earlier class has it and another is free."""
    colours: dict[str, Colour] = {}
    for name in names:
        free = (colour for colour in (class_colour(name), *_CLASSES) if colour not in colours.values())
        colours[name] = next(free, class_colour(name))
    return colours


def finding_colour(kind: str) -> Colour:
    """Green for a hit, amber for a miss, and red for a box that is wrong."""
    return {"hit": (52, 211, 153), "missed": (255, 176, 0)}.get(kind, DISPUTED)


def ink_on(background: Colour) -> Colour:
    red, green, blue = background
    return INK if 0.299 * red + 0.587 * green + 0.114 * blue > 125 else WHITE
