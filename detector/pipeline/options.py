"""Reading a job's options as people give them: from a command line, a program or a notebook."""

import difflib
import os
from collections.abc import Iterable, Sequence
from dataclasses import fields
from numbers import Integral
from typing import Any

from detector.classes import align
from detector.errors import UserError
from detector.settings import Settings
from detector.tracking.regions import BlurArea, Mark, Region, load_regions

Options = dict[str, Any]

_OF_SETTINGS = tuple(each.name for each in fields(Settings))
_OF_JOB = ("track", "blur", "regions", "boxes", "fast")
_ELSEWHERE = {"imgsz": "size", "confidence": "conf", "max_det": "max_boxes", "agnostic_nms": "across_classes"}
"""What other tools call them."""


def read_options(options: Options, names: Sequence[str]) -> tuple[Options, Options]:
    """The fields of `Settings`, and those of `Job`. `names` give meaning to class numbers."""
    for_settings: Options = {}
    for_job: Options = {}
    for option, value in options.items():
        if option not in (*_OF_SETTINGS, *_OF_JOB):
            raise _unknown(option)
        if value is None:
            continue
        if option in ("classes", "blur"):
            value = class_names(option, value, names)
        elif option == "regions":
            value, for_job["blur_areas"] = split_marks(_marks(value))
        (for_job if option in _OF_JOB else for_settings)[option] = value
    return for_settings, for_job


def _unknown(option: str) -> UserError:
    known = (*_OF_SETTINGS, *_OF_JOB)
    close = _ELSEWHERE.get(option) or next(iter(difflib.get_close_matches(option, known, n=1)), None)
    hint = f"Did you mean {close}?" if close else f"Choose from {', '.join(known)}."
    return UserError(f"There is no option {option!r}. {hint}")


def class_names(option: str, given: object, names: Sequence[str]) -> tuple[str, ...]:
    """From a name or a number, several with commas between them, or a list of those."""
    chosen: list[str] = []
    for entry in given if isinstance(given, Iterable) and not isinstance(given, str) else [given]:
        if isinstance(entry, Integral) and not isinstance(entry, bool):
            chosen.append(_numbered(int(entry), names))
        elif isinstance(entry, str) and entry in names:  # A name may hold a comma, or be a number.
            chosen.append(entry)
        elif isinstance(entry, str) and entry.strip(", "):
            chosen += (_typed(word.strip(), names) for word in entry.split(",") if word.strip())
        else:
            raise UserError(f"{option} is {entry!r}, which names no class. Give one such as person.")
    return tuple(chosen)


def _typed(word: str, names: Sequence[str]) -> str:
    is_number = word.isdecimal() and names and align([word], names)[0] < 0
    return _numbered(int(word), names) if is_number else word


def _numbered(number: int, names: Sequence[str]) -> str:
    if not 0 <= number < len(names):
        raise UserError(f"The model has no class {number}. Its classes are numbered 0 to {len(names) - 1}.")
    return names[number]


def _marks(given: Any) -> Sequence[Mark]:
    if isinstance(given, str | os.PathLike):
        return load_regions(given)
    marks = tuple(given) if isinstance(given, Iterable) else (given,)
    if not all(isinstance(mark, Mark) for mark in marks):
        raise UserError("regions takes the file that the window saves, or a list of detector.Region.")
    return marks


def split_marks(marks: Sequence[Mark]) -> tuple[tuple[Region, ...], tuple[BlurArea, ...]]:
    regions = tuple(mark for mark in marks if isinstance(mark, Region))
    return regions, tuple(mark for mark in marks if isinstance(mark, BlurArea))
