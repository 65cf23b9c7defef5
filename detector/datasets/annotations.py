"""What formats that name each object's class have in common: from their files' content to a data set."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from detector.arrays import Size
from detector.datasets.dataset import Dataset, Label, LabelSet, Sample, Splits
from detector.datasets.geometry import Box, match_image
from detector.datasets.layout import UNSPLIT, Inventory, fold, split_of
from detector.datasets.pairing import locate, pair_files, with_background
from detector.errors import UserError
from detector.system.wording import counted, listed


@dataclass
class Annotation:
    """One image's labels, as its file states them."""

    file: Path
    image: str = ""
    size: Size = (0, 0)
    objects: list[tuple[str, Label]] = field(default_factory=list)
    other_shapes: int = 0
    """Points, lines and tags, which have no box."""
    split: str | None = None

    def add(self, name: object, box: Box, difficult: bool = False) -> None:
        if name is None or not str(name).strip():
            raise ValueError("an object has no class")
        self.objects.append((str(name).strip(), Label(box, 0, difficult=difficult)))


@dataclass
class Place:
    """Where in a file a reader has got to."""

    name: str = "top level"


@contextmanager
def blaming(file: Path) -> Iterator[Place]:
    """Reports a malformed entry with its place."""
    place = Place()
    try:
        yield place
    except KeyError as error:
        raise UserError(f"{file}, {place.name}: {error} is missing. Mend the file.") from None
    except (TypeError, ValueError, AttributeError, IndexError, OverflowError) as error:
        raise UserError(f"{file}, {place.name}: {error}. Mend the file.") from None


def one_file_an_image(
    format: str, files: Sequence[Path], inventory: Inventory, parse: Callable[[Path], Annotation]
) -> LabelSet:
    """Splits go by the folders' names."""
    pairs = pair_files(files, inventory.images, lambda file: parse(file).image)
    # A stopped run resumes only on the order that it began with: the label files', and then the rest.
    order = {image: position for position, image in enumerate(pairs)}
    splits: Splits = {}
    for split, images in by_folder_split(pairs, inventory).items():
        images.sort(key=lambda image: order.get(image, len(order)))
        splits[split] = partial(read_pairs, format, inventory.root, split, images, pairs, parse)
    return LabelSet(format, splits, list(pairs.values()), sorted(set(files) - set(pairs.values())))


def by_folder_split(pairs: Mapping[Path, Path], inventory: Inventory) -> dict[str, list[Path]]:
    """An image is of the split that its own folder names, or else its label's."""
    groups = defaultdict(list)
    for image in with_background(pairs, inventory.images):
        split = split_of(image.parent, inventory.root)
        if split == UNSPLIT and image in pairs:
            split = split_of(pairs[image].parent, inventory.root)
        groups[split].append(image)
    return groups


def read_pairs(
    format: str,
    root: Path,
    split: str,
    images: Sequence[Path],
    pairs: Mapping[Path, Path],
    parse: Callable[[Path], Annotation],
) -> Dataset:
    annotations = {image: parse(pairs[image]) if image in pairs else None for image in images}
    return _assemble(format, root, split, annotations)


def many_images_a_file(
    format: str, files: Sequence[Path], inventory: Inventory, parse: Callable[[Path], list[Annotation]]
) -> LabelSet:
    """Splits are as the files state them, or else go by the names of the files and their folders."""
    groups: dict[str, dict[Path, list[Annotation]]] = defaultdict(lambda: defaultdict(list))
    for file in files:
        for annotation in parse(file):
            groups[annotation.split or split_of(file, inventory.root)][file].append(annotation)

    def read(split: str) -> Dataset:
        located: dict[Path, Annotation | None] = {}
        for file, annotations in groups[split].items():
            images = locate([each.image for each in annotations], file, split, inventory)
            for image, annotation in zip(images, annotations, strict=True):
                other = located.setdefault(image, annotation)
                if other and other.objects != annotation.objects:
                    raise UserError(
                        f"{other.file} and {file} both label {image}, and they differ. Remove one."
                    )
        return _assemble(format, inventory.root, split, located)

    return LabelSet(format, {split: partial(read, split) for split in groups}, files)


def _assemble(format: str, root: Path, split: str, annotations: Mapping[Path, Annotation | None]) -> Dataset:
    given = [each for each in annotations.values() if each]
    spellings: dict[str, list[str]] = defaultdict(list)
    for name in dict.fromkeys(name for each in given for name, _ in each.objects):
        spellings[_class_key(name)].append(name)
    class_ids = {key: position for position, key in enumerate(sorted(spellings))}

    samples = []
    for image, annotation in annotations.items():
        annotation = annotation or Annotation(image)
        labels = [label._replace(class_id=class_ids[_class_key(name)]) for name, label in annotation.objects]
        samples.append(match_image(Sample.of(image, annotation.size, labels), annotation.file))

    notes = [f"Read as one class: {listed(names)}." for names in spellings.values() if len(names) > 1]
    if other_shapes := sum(each.other_shapes for each in given):
        shapes = counted(other_shapes, "point, line or tag", "points, lines or tags")
        notes.append(f"Left out, for having no box: {shapes}.")
    names = tuple(spellings[key][0] for key in class_ids)
    return Dataset(root, format, split, names, samples, list({each.file: None for each in given}), notes)


def _class_key(name: str) -> str:
    """`Cat` and `cat` are one class typed twice, but `A` and `a` are two characters."""
    return name if len(name) == 1 else fold(name)
