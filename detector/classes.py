"""Matching class names between models, data sets and what people type."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from detector.arrays import Indices, Mask
from detector.errors import UserError

_SYNONYMS = {
    "aeroplane": "airplane",
    "doughnut": "donut",
    "hairdryer": "hairdrier",
    "mobilephone": "cellphone",
    "motorbike": "motorcycle",
    "people": "person",
    "sofa": "couch",
    "television": "tv",
    "tvmonitor": "tv",
}


@lru_cache(maxsize=4096)
def canonical(name: str) -> str:
    """The form in which `Dining_Table` is `diningtable` and `sofa` is `couch`."""
    plain = re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", name).casefold())
    return _SYNONYMS.get(plain, plain) or name


def align(names: Sequence[str], to: Sequence[str]) -> Indices:
    """For each of `names`, its position in `to`, or -1. An exact match beats a synonym."""
    exact = {name: position for position, name in reversed(list(enumerate(to)))}
    loose = {canonical(name): position for position, name in reversed(list(enumerate(to)))}
    return np.array([exact.get(name, loose.get(canonical(name), -1)) for name in names], np.intp)


@lru_cache(maxsize=64)
def selection(names: tuple[str, ...], wanted: tuple[str, ...]) -> Mask:
    """Which of `names` are among the `wanted` ones. Where both `a` and `A` exist, each means only itself."""
    loose = [name for name in wanted if name not in names]
    return np.array([name in wanted for name in names], bool) | (align(names, loose) >= 0)


def check_known(wanted: Iterable[str], names: Sequence[str], owner: str) -> None:
    for name in wanted:
        if align([name], names)[0] < 0:
            close = difflib.get_close_matches(name.casefold(), names, n=3)
            hint = f"Did you mean {' or '.join(close)}?" if close else f"It knows {', '.join(names[:80])}."
            raise UserError(f"{owner} has no class {name!r}. {hint}")
