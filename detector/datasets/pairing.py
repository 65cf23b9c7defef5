"""Finding each label's image: one to one, by relative path, and never by a guess between two."""

import filecmp
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from functools import lru_cache, partial
from pathlib import Path, PurePath, PureWindowsPath
from typing import Any
from urllib.parse import unquote

from detector.datasets.layout import UNSPLIT, Inventory, fold, parts_of, split_in, split_of
from detector.errors import UserError
from detector.system.files import read_lines

_ROLE_WORDS = re.compile(
    r"(?:jpe?g|png)?(?:images?|imgs?|photos?|pictures?|pics?)|labell?ed|labels?|annotations?|annots?"
    r"|\banns?\b|xmls?|txts?|jsons?|yolo|voc|[\W_]"
)
"""They say what a folder holds, and not which part of the data set it is."""
_PREVIEWS = re.compile(r"visuali[sz]|preview|segmentation|masks?$|_viz")
_UPLOAD_PREFIX = re.compile(r"^[\da-f]{8}(?:-|__)")
"""Label Studio puts it before the name of each file."""


@lru_cache(maxsize=4096)
def _place(folder: Path) -> tuple[str, ...]:
    """Equal for `images/val`, `valid/labels` and `val_annotations`."""
    names = (_ROLE_WORDS.sub("", fold(part)) for part in folder.parts)
    return tuple("val" if name in ("valid", "validation") else name for name in names if name)


def _by_name(images: Iterable[Path]) -> dict[str, list[Path]]:
    """Each image under its name with and without the extension."""
    index = defaultdict(list)
    for image in images:
        for key in {fold(image.stem), fold(image.name)}:
            index[key].append(image)
    return index


def _namesakes(name: str, index: dict[str, list[Path]]) -> list[Path]:
    plain = unquote(name)
    spellings = (name, plain, _UPLOAD_PREFIX.sub("", plain))
    return next(filter(None, (index.get(fold(each)) for each in spellings)), [])


def _best(choices: Sequence[Path], rank: Callable[[Path], Any]) -> list[Path]:
    if len(choices) < 2:
        return list(choices)
    ranks = [rank(choice) for choice in choices]
    highest = max(ranks)
    return [choice for choice, own in zip(choices, ranks, strict=True) if own == highest]


def _shared_tail(a: Sequence[str], b: Sequence[str]) -> int:
    differing = (at for at, (x, y) in enumerate(zip(a[::-1], b[::-1], strict=False)) if fold(x) != fold(y))
    return next(differing, min(len(a), len(b)))


def _is_photo_folder(folder: Path) -> bool:
    """Tools save masks, and copies with the boxes drawn in, under the photos' own names."""
    return not _PREVIEWS.search(folder.name.lower())


def pair_files(
    labels: Sequence[Path], images: Sequence[Path], stated_name: Callable[[Path], str] = lambda label: ""
) -> dict[Path, Path]:
    """From each image to its own label file. `stated_name` gives the image that a file names, if any."""
    by_place: dict[tuple[str, ...], list[Path]] = defaultdict(list)
    for image in images:
        by_place[_place(image.parent)].append(image)
    indices = {place: _by_name(own) for place, own in by_place.items()}
    pairs: dict[Path, Path] = {}

    def settle(label: Path, choices: Sequence[Path], mirrored: bool = True) -> bool:
        def rank(image: Path) -> tuple[object, ...]:
            return (
                image.parent == label.parent,
                _is_photo_folder(image.parent),
                _shared_tail(image.parent.parts, label.parent.parts),
                mirrored and len(image.parts) == len(label.parts),
                label.stem in (image.stem, image.name),
            )

        best = _best(choices, rank)
        if len(best) > 1:
            stated = parts_of(stated_name(label))
            best = _best(best, lambda image: _shared_tail(image.parts, stated))
        if len(best) > 1:
            raise UserError(f"{label} could be for {best[0]} or for {best[1]}. Rename or remove one of them.")
        for image in best:
            other = pairs.setdefault(image, label)
            if other != label and not filecmp.cmp(other, label, shallow=False):
                raise UserError(f"{other} and {label} both label {image}, and they differ. Remove one.")
        return bool(best)

    strays = [
        label
        for label in labels
        if not settle(label, _namesakes(label.stem, indices.get(_place(label.parent), {})))
    ]
    # Labels saved to a folder of any name go with images that have none, where the two can belong together.
    labelled_places = {_place(label.parent) for label in pairs.values()}
    free = _by_name(image for image in images if image not in pairs) if strays else {}
    for label in sorted(strays, key=lambda label: -len(label.parts)):
        choices = _namesakes(label.stem, free) or _namesakes(
            PurePath(*parts_of(stated_name(label))).name, free
        )
        choices = [image for image in choices if image not in pairs] or choices
        own_place = _place(label.parent)
        if own_place in by_place:
            settle(label, [image for image in choices if _place(image.parent) == own_place])
        else:
            fitting = (image for image in choices if _place(image.parent) not in labelled_places)
            settle(
                label, [image for image in fitting if _may_belong(label.parent, image.parent)], mirrored=False
            )
    return pairs


def _may_belong(labels: Path, images: Path) -> bool:
    """Not if they are of different splits, nor `labels/north` with `images/south`."""
    fork = next(
        (at for at, (a, b) in enumerate(zip(labels.parts, images.parts, strict=False)) if a != b), None
    )
    if fork is None:
        return True
    root = Path(*labels.parts[:fork])
    splits = {split_of(labels, root), split_of(images, root)} - {UNSPLIT}
    below = [_place(Path(*each.parts[fork + 1 :])) for each in (labels, images)]
    return len(splits) < 2 and _shared_tail(*below) == min(map(len, below))


def locate(references: Sequence[str], file: Path, split: str, inventory: Inventory) -> list[Path]:
    """The images that one file lists. Their paths may start anywhere, even on another machine."""
    # Paths that are right as they stand need no search, and may lead out of the data set's folder.
    literal = [os.path.normpath(os.path.join(file.parent, each)) for each in references]  # noqa: PTH118
    if len(set(map(fold, literal))) == len(literal) and all(map(os.path.isfile, literal)):
        return list(map(Path, literal))
    choices = _choices(references, file, split, inventory)
    if not any(choices) and inventory.root == file.parent:  # As with annotations/, beside images/.
        choices = _choices(references, file, split, Inventory(file.parent.parent, depth=3, strict=False))
    owners: dict[Path, str] = {}
    for reference, own in zip(references, choices, strict=True):
        if not own:
            raise UserError(
                f"{file} lists {reference}, which is in no folder near it. Put it in {file.parent}."
            )
        if len(own) > 1:
            raise UserError(
                f"{own[0]} and {own[1]} could both be the {reference} of {file}. "
                "Move the file into the right folder, or remove the other image."
            )
        if own[0] in owners:
            raise UserError(f"{file} lists {own[0]} twice, as {owners[own[0]]} and as {reference}. Mend it.")
        owners[own[0]] = reference
    return list(owners)


def _start(image: Path, written: Sequence[str]) -> Path:
    return image.parents[_shared_tail(image.parent.parts, written[:-1])]


def _choices(references: Sequence[str], file: Path, split: str, inventory: Inventory) -> list[list[Path]]:
    """For each reference, the images that fit it best."""
    index, root = _by_name(inventory.images), inventory.root
    folders = {image.parent for image in inventory.images}
    folder_names = {fold(folder.name) for folder in folders if folder != root}
    splits = {folder: split_of(folder, root) for folder in folders}

    def namesakes(parts: Sequence[str]) -> list[Path]:
        found = _namesakes(parts[-1], index) if parts else []
        if len(parts) > 1 and fold(parts[-2]) in folder_names and _place(Path(parts[-2])):
            found = [image for image in found if _shared_tail(image.parent.parts, parts[:-1])]
        return found

    written = [parts_of(reference) for reference in references]
    found = [namesakes(parts) for parts in written]
    # The folder that the paths start from is the one in which most of them lead somewhere.
    holdings = Counter(
        _start(image, parts) for own, parts in zip(found, written, strict=True) for image in own
    )
    if split != UNSPLIT and any(splits[image.parent] == split for own in found for image in own):
        # Another split's image of the same name must not stand in for a missing one.
        found = [
            [each for each in own if splits[each.parent] in (split, UNSPLIT, *map(split_in, parts[:-1]))]
            for own, parts in zip(found, written, strict=True)
        ]

    def rank(image: Path, parts: Sequence[str]) -> tuple[object, ...]:
        return (
            _shared_tail(image.parts, parts),
            image == file.parent.joinpath(*parts),
            splits[image.parent] == split != UNSPLIT,
            _is_photo_folder(image.parent),
            image.name == parts[-1],
            holdings[_start(image, parts)],
            _place(_start(image, parts)) == _place(file.parent),
        )

    return [_best(own, partial(rank, parts=parts)) for own, parts in zip(found, written, strict=True)]


def find_listed(listing: Path, images: Sequence[Path], labelled: Container[Path], strict: bool) -> list[Path]:
    """The images of a list that gives their paths from some folder, with or without their extensions."""
    index, found = _by_name(images), []
    for number, line in read_lines(listing):
        parts = parts_of(line.strip('"'))

        def rank(image: Path, parts: Sequence[str] = parts) -> tuple[object, ...]:
            depth = _shared_tail(image.parent.parts, parts[:-1])
            return depth, _is_photo_folder(image.parent), -len(image.parts), image in labelled

        choices = index.get(fold(parts[-1]), []) if parts else []
        if len(parts) > 1 and _place(Path(parts[-2])) and not PureWindowsPath(line).anchor:
            choices = [image for image in choices if _shared_tail(image.parent.parts, parts[:-1])]
        best = _best(choices, rank)
        if strict and not best:
            raise UserError(
                f"{listing}, line {number}: there is no image {line}. Add it, or remove the line."
            )
        if strict and len(best) > 1:
            raise UserError(f"{listing}, line {number}: {line} could be {best[0]} or {best[1]}. Say which.")
        found += best
    return found


def with_background(labelled: Iterable[Path], images: Sequence[Path]) -> list[Path]:
    """The labelled images, and the others among them, which tools leave without a file if they are empty."""
    labelled = set(labelled)
    folders = {image.parent for image in labelled}
    trees = {
        above for folder in folders for above in (folder, *folder.parents) if fold(above.name) == "images"
    }
    among = {
        folder
        for folder in {image.parent for image in images}
        if folder in folders or (trees & {folder, *folder.parents} and _is_photo_folder(folder))
    }
    return [image for image in images if image.parent in among]
