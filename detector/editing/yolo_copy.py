"""The checked photos as a YOLO data set that stands alone, for Ultralytics and the like."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from detector.datasets.dataset import Sample
from detector.datasets.holding_out import hold_out
from detector.datasets.writer import claim_draft, finish_draft, write_yolo
from detector.editing.photo import Photo
from detector.errors import UserError
from detector.system.outputs import Claims
from detector.system.progress import Progress


def save_yolo_copy(photos: Sequence[Photo], names: tuple[str, ...], folder: Path, progress: Progress) -> None:
    splits: dict[str, list[Sample]] = defaultdict(list)
    for photo in photos:
        if photo.checked:
            split = next((each for each in ("test", "val") if each in photo.splits), "train")
            splits[split].append(photo.to_sample(names))
    if not splits:
        raise UserError("No photo is checked yet, so there is nothing to copy.")
    if "train" in splits and "val" not in splits:
        samples = splits["train"]
        splits["train"], splits["val"] = ([samples[row] for row in rows] for rows in hold_out(samples))

    with Claims() as claims:
        draft = claim_draft(claims, folder)
        copies: dict[str, list[Sample]] = defaultdict(list)
        everything = [(split, sample) for split, samples in splits.items() for sample in samples]
        for number, (split, sample) in enumerate(everything):
            progress.check_in(number, len(everything))
            # Numbered, since photos from different folders may have one name.
            copy = draft / "images" / split / f"{number:06}-{sample.image.name[-80:]}"
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(sample.image, copy)
            copies[split].append(replace(sample, image=copy))
        write_yolo(draft, copies, names, "Labels checked by hand in lookonce.")
        finish_draft(draft, folder)
