"""Following the paths in a YOLO description, which may be from another folder or another machine."""

from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath

from detector.datasets.formats.yolo_config import Config
from detector.datasets.layout import Finder, Inventory, absolute, fold, parts_of, split_in
from detector.errors import UserError
from detector.media.photos import is_image
from detector.system.files import read_lines


def images_of(config: Config, split: str) -> list[Path]:
    finder, images = Finder(), []
    for entry in config.entries[split]:
        place = _resolve_entry(entry, config, finder)
        if place.is_dir():
            images += Inventory(place).images
        else:
            images += [place] if is_image(place) else _listed(place, config, finder)
    return list(dict.fromkeys(images))


def _without_climbs(parts: Sequence[str]) -> list[str]:
    return [part for part in parts if part != ".."]


def _resolve_entry(entry: str, config: Config, finder: Finder) -> Path:
    literal, home = Path(config.base, entry), config.home
    if literal.is_absolute() and literal.exists():
        return absolute(literal)
    parts = (*parts_of(config.base), *parts_of(entry))
    # Roboflow writes ../train/images for a folder that lies beside the file.
    meanings = {finder.find(home, *each): None for each in (parts, _without_climbs(parts))}
    found = [place for place in meanings if place]
    if len(found) > 1:
        raise UserError(f"{config.file} names {entry}, which could be {found[0]} or {found[1]}. Say which.")
    place = next(iter(found), None) or next(_moved(entry, config, finder), None)
    if place is None:
        raise UserError(f"{config.file} names {entry}, which is not there. Give the path from {home}.")
    return place


def _moved(entry: str, config: Config, finder: Finder) -> Iterator[Path]:
    """Where a path may lead now that its start is gone.

    Only a start that all splits share may go, or one split's missing folder could turn into another's.
    """
    home, own = config.home, _without_climbs(parts_of(entry))
    everyone = [_without_climbs(parts_of(each)) for entries in config.entries.values() for each in entries]
    others = [parts for parts in everyone if parts != own]
    if others and PureWindowsPath(entry).anchor:
        others = [parts for parts in others if parts[:1] == own[:1]]
    for start in range(max(len(own), 1)):
        gone, tail = own[:start], own[start:]
        if any(parts[:start] != gone for parts in others):
            return
        if split_in(entry) and not any(map(split_in, tail)):
            return
        # With nothing to compare it with, a relative path loses only what names this folder.
        names_home = not gone or fold(gone[-1]) in (fold(home.name), "data")
        if not (others or names_home or PureWindowsPath(entry).anchor):
            continue
        roots = [home] if Inventory(home, depth=3).images else [home, home.parent]
        yield from filter(None, (finder.find(root, *tail) for root in roots))


def _listed(listing: Path, config: Config, finder: Finder) -> list[Path]:
    roots = list(dict.fromkeys([listing.parent, config.home, config.home.parent]))
    lines: dict[Path, str] = {}
    for number, line in read_lines(listing):
        found = _resolve_line(line, roots, finder)
        if not found:
            raise UserError(
                f"{listing}, line {number}: there is no image {line}. Add it, or remove the line."
            )
        if len(found) > 1:
            raise UserError(f"{listing}, line {number}: {line} could be {found[0]} or {found[1]}. Say which.")
        if parts_of(lines.setdefault(found[0], line)) != parts_of(line):
            raise UserError(f"{listing}: {lines[found[0]]} and {line} both lead to {found[0]}. Mend one.")
    return list(lines)


def _resolve_line(line: str, roots: Sequence[Path], finder: Finder) -> list[Path]:
    """By the longest tail of the path that is there."""
    if Path(line).is_absolute() and Path(line).is_file():
        return [absolute(Path(line))]
    parts = parts_of(line)
    if line.startswith(("./", ".\\")) and (beside := finder.find(roots[0], *parts)):
        return [beside]
    # A tail keeps the image's own folder, and any that names a split.
    split_folders = [at for at, part in enumerate(parts[:-1]) if split_in(part)]
    last_start = min([max(len(parts) - 2, 0), *split_folders[-1:]])
    for start in range(last_start + 1):
        found = {finder.find(root, *parts[start:]): None for root in roots}
        if any(found):
            return [place for place in found if place]
    return []
