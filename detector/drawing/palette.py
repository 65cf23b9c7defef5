"""Colours, as RGB."""

from collections import Counter
from functools import lru_cache

from detector.classes import canonical

Colour = tuple[int, int, int]

WHITE, INK, FAINT = (255, 255, 255), (16, 18, 24), (160, 168, 184)
DISPUTED = (255, 45, 85)
MODELS = ((0, 180, 255), (255, 159, 10))
"""For the first and the second of two models on one picture."""

_REGIONS = ((255, 235, 60), (255, 120, 255), (130, 255, 255), (255, 170, 120))
# Each colour is far, in CIELAB, from the others and from DISPUTED. The COCO classes that share one are
# seldom in the same photo.
_CLASSES_OF = {
    (52, 211, 153): "person",
    (96, 165, 250): "dog, tie, surfboard, stop sign, refrigerator, carrot",
    (251, 191, 36): "cup, airplane, horse, kite, hair drier",
    (225, 110, 240): "laptop, bus, bowl, baseball glove, toothbrush, sheep",
    (251, 120, 50): "cell phone, train, baseball bat, potted plant, banana, giraffe, parking meter",
    (163, 230, 53): "cat, backpack, spoon, scissors",
    (60, 225, 245): "dining table, suitcase, fire hydrant, bear",
    (250, 160, 190): "tv, truck, oven, broccoli, zebra",
    (15, 105, 255): "chair, traffic light, skis, cow, orange, toilet",
    (225, 240, 150): "sports ball, bird, fork, teddy bear",
    (0, 135, 0): "bottle, car, toaster",
    (225, 0, 135): "book, motorcycle, tennis racket, boat, frisbee, pizza, elephant, microwave",
    (240, 180, 135): "couch, bicycle, snowboard, sink",
    (45, 135, 120): "keyboard, handbag, knife",
    (135, 150, 0): "umbrella, remote, donut",
    (135, 105, 150): "bench, bed, wine glass",
    (180, 90, 75): "clock, cake",
    (200, 200, 255): "mouse, skateboard, sandwich, vase",
    (120, 120, 60): "apple",
    (165, 105, 15): "hot dog",
}
_DISTINCT = tuple(_CLASSES_OF)
_USUAL = {canonical(name): colour for colour, names in _CLASSES_OF.items() for name in names.split(",")}
_TINTS = (0.0, 0.12, -0.1, 0.24, 0.06, 0.18, -0.05, 0.3)
"""How far each further class of a colour goes towards white, or below zero towards black."""


def track_colour(track: int) -> Colour:
    """Any twenty in a row are easy to tell apart."""
    return _DISTINCT[(track - 1) % len(_DISTINCT)]


def region_colour(number: int) -> Colour:
    return _REGIONS[number % len(_REGIONS)]


@lru_cache(maxsize=16)
def class_colours(names: tuple[str, ...]) -> dict[str, Colour]:
    """A COCO class has its usual colour. With up to twenty classes, no two have the same one."""
    keys = list(dict.fromkeys(map(canonical, names)))
    is_crowded = len(keys) > len(_DISTINCT)
    spare = (
        _DISTINCT[1:] if is_crowded else _DISTINCT
    )  # A person is beside everything, so none shares theirs.
    uses: Counter[Colour] = Counter()
    colours = {}
    for key in sorted(keys, key=lambda key: key not in _USUAL):
        colour = _USUAL.get(key)
        if colour is None or (uses[colour] and not is_crowded):
            colour = min(spare, key=lambda each: uses[each])
        colours[key] = tinted(colour, _TINTS[uses[colour] % len(_TINTS)])
        uses[colour] += 1
    return {name: colours[canonical(name)] for name in names}


def tinted(colour: Colour, share: float) -> Colour:
    target = 255 if share > 0 else 0
    red, green, blue = (round(value + abs(share) * (target - value)) for value in colour)
    return red, green, blue


def finding_colour(kind: str) -> Colour:
    """Green for a hit, amber for a miss, and red for a box that is wrong."""
    return {"hit": (52, 211, 153), "missed": (255, 176, 0)}.get(kind, DISPUTED)


def ink_on(background: Colour) -> Colour:
    red, green, blue = background
    return INK if 0.299 * red + 0.587 * green + 0.114 * blue > 125 else WHITE
