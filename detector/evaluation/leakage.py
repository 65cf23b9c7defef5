"""Keeping a score to photos that the models have not seen, and saying when it is not such a score."""

from collections.abc import Sequence

import numpy as np

from detector.datasets.dataset import Dataset
from detector.datasets.layout import split_in
from detector.errors import UserError
from detector.media.signature import are_among
from detector.models.protocol import ModelInfo
from detector.system.wording import counted

_TRAINING_SPLITS = ("train", "trainval")


def unseen_part(
    dataset: Dataset, models: Sequence[ModelInfo], split_was_named: bool
) -> tuple[Dataset, list[str]]:
    """What to score, and any reasons why its score says little about new photos."""
    caveats = []
    if dataset.model_labelled:
        caveats.append(
            "The labels are model-labelled, so this measures agreement with that model, not accuracy."
        )
    memories = {model.name: model.seen_photos for model in models if model.seen_photos}
    is_training_split = split_in(dataset.split) in _TRAINING_SPLITS
    seen, learners = np.zeros(len(dataset.samples), bool), []
    signatures = dataset.signatures() if memories else None
    for name, memory in memories.items():
        if signatures is not None and (own := are_among(signatures, memory.signatures)).any():
            seen |= own
            learners.append(name)
    if not learners:
        if is_training_split and len(memories) < len(models):
            caveats.append("This is a training split: a model that learnt from it scores too high here.")
        return dataset, caveats

    learnt = f"{counted(int(seen.sum()), 'image')} that {' or '.join(learners)} learnt from"
    if split_was_named and (
        is_training_split or any(memories[name].split == dataset.split for name in learners)
    ):
        return dataset, [*caveats, f"This includes {learnt}, so it is no measure of new photos."]
    unseen = dataset.subset(np.flatnonzero(~seen).tolist(), dataset.split)
    if not any(len(sample.boxes) for sample in unseen.samples):
        raise UserError(
            f"Nothing labelled is left to score without the {learnt}. "
            f"Give other photos, or score its training photos with --split {memories[learners[0]].split}."
        )
    return unseen.with_notes(f"Left out for every model: {learnt}."), caveats
