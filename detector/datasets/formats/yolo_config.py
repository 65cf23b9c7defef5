"""What describes a YOLO data set: Ultralytics' data.yaml, Darknet's obj.data, or plain lists."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml

from detector.classes import canonical
from detector.datasets.dataset import MODEL_LABELLED
from detector.datasets.layout import Finder, Inventory, parts_of, split_in
from detector.errors import UserError
from detector.media.photos import is_image
from detector.system.files import read_lines

DESCRIPTION_SUFFIXES = (".yaml", ".yml", ".data")
_CLASS_LISTS = ("classes.txt", "labels.txt", "class_names.txt", "_darknet.labels")
_DESCRIBES = re.compile(
    rb"""^\W*(?:(?:names|nc)["']?\s*:|(?:names|classes)\s*=)""", re.MULTILINE | re.IGNORECASE
)
_NOTHING: tuple[object, ...] = ("", "null", "~", [])


@dataclass(frozen=True)
class Config:
    file: Path | None = None
    names: tuple[str, ...] = ()
    entries: dict[str, list[str]] = field(default_factory=dict)
    """For each stated split, its folders, lists or images, as written."""
    home: Path = Path()
    base: str = ""
    """What `entries` are relative to, as written."""
    list_files: Sequence[Path] = ()
    has_keypoints: bool = False
    model_labelled: bool = False
    states_format: bool = False


def is_class_list(file: Path) -> bool:
    return file.name.lower() in _CLASS_LISTS or file.suffix.lower() == ".names"


def find_config(inventory: Inventory, chosen: Path | None) -> Config:
    class_lists = [file for file in inventory.files(".txt", ".names", ".labels") if is_class_list(file)]
    if chosen and is_class_list(chosen):
        config = Config(chosen, _read_class_list(chosen))
    elif chosen and chosen.suffix.lower() in DESCRIPTION_SUFFIXES:
        config = _read_description(chosen)
    elif files := descriptions(inventory):
        config = _agreed([_read_description(file) for file in files])
        usual = [file for file in class_lists if file.name.lower() == "classes.txt"]
        _agreed([config, *(Config(file, _read_class_list(file)) for file in usual)])
    else:
        config = _agreed([Config(file, _read_class_list(file)) for file in class_lists] or [Config()])

    lists = _split_lists(inventory)
    if not config.entries and lists:
        entries: dict[str, list[str]] = {}
        for file in lists:
            entries.setdefault(split_in(file.stem) or "", []).append(str(file))
        config = replace(config, entries=entries, home=inventory.root, base="")
    return replace(config, list_files=lists)


def descriptions(inventory: Inventory) -> list[Path]:
    """Those nearest the top. One called data.yaml goes before others beside it."""
    files = [file for file in inventory.files(*DESCRIPTION_SUFFIXES) if _is_description(file)]
    ranks = {file: (len(file.parts), file.stem.lower() != "data") for file in files}
    return [file for file in files if ranks[file] == min(ranks.values())]


def _is_description(file: Path) -> bool:
    with file.open("rb") as opened:
        return file.name.lower() in ("data.yaml", "data.yml") or bool(_DESCRIBES.search(opened.read(1 << 20)))


def _agreed(configs: Sequence[Config]) -> Config:
    """A class list may be the start of a longer one, since LabelImg adds to it as it goes."""
    longest = max(configs, key=lambda config: len(config.names))
    for config in configs:
        pairs = zip(config.names, longest.names, strict=False)
        same_classes = all(
            canonical(a) == canonical(b) or str(at) in (a, b) for at, (a, b) in enumerate(pairs)
        )
        both_split = config.entries and longest.entries
        if not same_classes or (
            both_split and (config.home, config.entries) != (longest.home, longest.entries)
        ):
            raise UserError(
                f"{longest.file} and {config.file} differ in {'splits' if same_classes else 'classes'}. "
                "Give the one you mean as the data set, or remove the other."
            )
    return longest


def _split_lists(inventory: Inventory) -> list[Path]:
    """Files such as train.txt, whose lines are images."""
    named = (file for file in inventory.files(".txt") if len(file.parts) <= len(inventory.root.parts) + 2)
    return [
        file for file in named if split_in(file.stem) and is_image(Path(next(read_lines(file), (0, ""))[1]))
    ]


def _read_class_list(file: Path) -> tuple[str, ...]:
    names = [line for _, line in read_lines(file)]
    if not names:
        raise UserError(f"{file} lists no classes. Write one name a line.")
    numbered = [re.fullmatch(rf"{at}\s*[:,;\s]\s*(\S.*)", name) for at, name in enumerate(names)]
    return tuple(match[1] for match in numbered if match) if all(numbered) else tuple(names)


def _read_description(file: Path) -> Config:
    is_darknet = file.suffix.lower() == ".data"
    fields = _darknet_fields(file) if is_darknet else _yaml_fields(file)
    entries = {
        split: [str(each) for each in (value if isinstance(value, list) else [value])]
        for key, value in fields.items()
        if (split := split_in(key)) and key.isalpha() and value not in _NOTHING
    }
    return Config(
        file,
        _names(fields, "classes" if is_darknet else "nc", file),
        entries,
        home=file.parent,
        base="" if fields.get("path", "") in _NOTHING else str(fields["path"]),
        has_keypoints="kpt_shape" in fields,
        model_labelled=bool(MODEL_LABELLED.search(str(fields.get("description")))),
        states_format=True,
    )


def _darknet_fields(file: Path) -> dict[str, Any]:
    pairs = (line.partition("=") for _, line in read_lines(file))
    return {key.strip().lower(): value.strip() for key, _, value in pairs}


def _yaml_fields(file: Path) -> dict[str, Any]:
    try:
        # BaseLoader keeps every value as text, so a class called "no" or "007" stays so.
        content = yaml.load(file.read_bytes(), yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = f", line {mark.line + 1}: not valid YAML" if mark else " is not UTF-8 text"
        raise UserError(f"{file}{problem}. Save it as UTF-8, with Windows paths in single quotes.") from None
    return {str(key).lower(): value for key, value in content.items()} if isinstance(content, dict) else {}


def _names(fields: dict[str, Any], count_key: str, file: Path) -> tuple[str, ...]:
    names, count = fields.get("names"), str(fields.get(count_key, ""))
    is_counted = count.isdecimal() and len(count) < 6
    if isinstance(names, dict) and all(key.isdecimal() and len(key) < 6 for key in names):
        numbered = {int(key): name for key, name in names.items()}
        names = [numbered.get(number, f"class {number}") for number in range(max(numbered, default=-1) + 1)]
    elif isinstance(names, str) and names not in _NOTHING:
        names = list(_read_class_list(_named_file(names, file)))
    elif is_counted and not names:
        names = list(range(int(count)))
    if not isinstance(names, list) or not names:
        raise UserError(f"{file} lists no classes. Add a line such as names: [cat, dog].")
    if is_counted and int(count) != len(names):
        raise UserError(f"{file}: {count_key} is {count}, but there are {len(names)} names. Make them agree.")
    return tuple(str(name).strip() for name in names)


def _named_file(written: str, description: Path) -> Path:
    parts, finder = parts_of(written), Finder()
    tails = (finder.find(description.parent, *parts[start:]) for start in range(len(parts)))
    found = next(filter(None, tails), Path(written))
    if not found.is_file():
        raise UserError(
            f"{description} has its names in {written}, which is not there. Put it beside this file."
        )
    return found
