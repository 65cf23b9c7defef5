"""Small tables of figures, as pictures to paste on a frame."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from detector.arrays import Pixels
from detector.drawing.palette import FAINT, INK, WHITE, Colour
from detector.drawing.text import figures_mask, text_mask

_LONGEST_TITLE, _BAR_LENGTH = 20, 24


class Row(NamedTuple):
    title: str
    text: str = ""
    colour: Colour = FAINT
    """Of the title."""
    bar: Pixels | None = None
    """A line of colours to stand after the text. Four of them are as wide as text is high."""


def bar(colour: Colour, share: float) -> Pixels:
    """Filled from the middle, so that several make a funnel."""
    from_middle = np.abs(np.linspace(-1, 1, _BAR_LENGTH))
    return np.where(from_middle[:, None] <= share, colour, INK).astype(np.uint8)


def card(heading: str, rows: Sequence[Row], height: int) -> Pixels:
    """`height` is that of a line of text."""
    margin = height // 2
    top = figures_mask(heading, height)
    titles = [text_mask(row.title, height, _LONGEST_TITLE) for row in rows]
    texts = [figures_mask(row.text, height) for row in rows]
    text_left = 2 * margin + max((title.shape[1] for title in titles), default=0)
    bar_left = text_left + margin
    bar_left += max(
        (text.shape[1] for text, row in zip(texts, rows, strict=True) if row.bar is not None), default=0
    )
    rights = [
        text_left + text.shape[1] if row.bar is None else bar_left + len(row.bar) * height // 4
        for text, row in zip(texts, rows, strict=True)
    ]
    width = max([margin + top.shape[1], *rights]) + margin
    pixels = np.empty(((1 + len(rows)) * height + 2 * margin & -2, width & -2, 3), np.uint8)
    cv2.rectangle(pixels, (0, 0), pixels.shape[1::-1], INK, cv2.FILLED)

    _write(pixels, top, margin, margin, WHITE)
    for number, (row, title, text, right) in enumerate(
        zip(rows, titles, texts, rights, strict=True), start=1
    ):
        y = margin + number * height
        _write(pixels, title, margin - height // 7, y, row.colour)
        _write(pixels, text, text_left, y, WHITE)
        if row.bar is not None:
            stretched = cv2.resize(row.bar[None], (right - bar_left, 1), interpolation=cv2.INTER_NEAREST)
            pixels[y + height // 6 : y + height - height // 6, bar_left:right] = stretched
    return pixels


def _write(pixels: Pixels, mask: Pixels, x: int, y: int, colour: Colour) -> None:
    if mask.size:
        to_colour = np.column_stack([np.subtract(colour, INK) / 255, INK])
        pixels[y : y + mask.shape[0], x : x + mask.shape[1]] = cv2.transform(mask, to_colour)
