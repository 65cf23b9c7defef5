"""Text as bitmaps, in whichever font has its glyphs."""

import itertools
import re
import unicodedata
from functools import cache, lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from detector.arrays import Pixels

_LONGEST = 48
_BUILT_IN = ""


@lru_cache(maxsize=2048)
def text_mask(text: str, height: int, longest: int = _LONGEST) -> Pixels:
    """How much ink covers each pixel. The width is even, as YUV needs."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    text = text if len(text) <= longest else f"{text[: longest - 3]}..."
    runs = [(run, _font(path, round(height * 0.76))) for run, path in _runs(text)]
    margin = height // 7
    lefts = list(itertools.accumulate((font.getlength(run) for run, font in runs), initial=margin))
    image = Image.new("L", (2 * round((lefts[-1] + margin) / 2), height))
    for (run, font), left in zip(runs, lefts, strict=False):
        ImageDraw.Draw(image).text(
            (left, round(height * 0.76)), run, 255, font, "ls", stroke_width=height / 90
        )
    return np.asarray(image)


def figures_mask(text: str, height: int) -> Pixels:
    """For text that changes with every frame: it is put together from cached glyphs of one width."""
    pieces = [
        text_mask(word, height) if word else _glyph(character, height)
        for character, word in re.findall(r"([ -~×σ·→])|([^ -~×σ·→]+)", text)
    ]
    return np.hstack([np.zeros((height, 0), np.uint8), *pieces])


@lru_cache(maxsize=1024)
def _glyph(character: str, height: int) -> Pixels:
    font = _font(_bundled_font("DejaVuSansMono"), round(height * 0.75))
    image = Image.new("L", (round(font.getlength("0")), height))
    ImageDraw.Draw(image).text((0, round(height * 0.76)), character, 255, font, "ls")
    return np.asarray(image)


def _runs(text: str) -> list[tuple[str, str]]:
    """Pieces of the text, each with its font file. One font for all lets scripts join and reorder."""
    whole = _font_with(text)
    if whole is not None:
        return [(text, whole)]
    return [("".join(run), path or _BUILT_IN) for path, run in itertools.groupby(text, _font_with)]


@lru_cache(maxsize=1024)
def _font_with(text: str) -> str | None:
    if text.isascii():
        return _BUILT_IN
    from matplotlib.ft2font import FT2Font

    for path in _system_fonts():
        try:
            font = FT2Font(path)
        except (OSError, RuntimeError):
            continue
        if font.scalable and all(font.get_char_index(ord(character)) for character in text):
            return path
    return None


@cache
def _system_fonts() -> list[str]:
    """Plain sans-serif faces first. matplotlib's own cover Europe's scripts on any machine."""
    from matplotlib.font_manager import findSystemFonts

    def plainness(path: str) -> tuple[bool, bool, str]:
        styled = any(
            word in path.lower() for word in ("bold", "italic", "oblique", "light", "thin", "black", "mono")
        )
        return styled, "sans" not in path.lower(), path

    return [_bundled_font("DejaVuSans"), *sorted(findSystemFonts(), key=plainness)]


def _bundled_font(name: str) -> str:
    import matplotlib

    return f"{matplotlib.get_data_path()}/fonts/ttf/{name}.ttf"


@lru_cache(maxsize=32)
def _font(path: str, size: int) -> ImageFont.FreeTypeFont:
    font = ImageFont.load_default(size) if path == _BUILT_IN else ImageFont.truetype(path, size)
    assert isinstance(font, ImageFont.FreeTypeFont)
    return font
