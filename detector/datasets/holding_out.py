"""Choosing the photos to validate on, where a data set names none."""

from collections.abc import Sequence

import numpy as np

from detector.datasets.dataset import Sample

_SHARE = 0.1
_NEIGHBOUR_SECONDS = 1.0


def hold_out(samples: Sequence[Sample], most: int | None = None) -> tuple[list[int], list[int]]:
    """The rows to learn from, and a tenth to validate on. Frames that lie between the two are in neither."""
    wanted = min(most or len(samples), max(1, round(len(samples) * _SHARE)))
    left = np.bincount(np.concatenate([np.unique(sample.class_ids) for sample in samples]))
    held: list[int] = []
    for row in _candidates(samples):
        classes = np.unique(samples[row].class_ids)
        # Training keeps an example of every class, and validation starts with an object.
        if len(held) < wanted and (left[classes] > 1).all() and (held or len(classes)):
            left[classes] -= 1
            held.append(row)

    taken = set(held)
    for row in _neighbours(samples, held)[: (len(samples) - len(held)) // 2]:
        classes = np.unique(samples[row].class_ids)
        if (left[classes] > 1).all():
            left[classes] -= 1
            taken.add(row)
    return [row for row in range(len(samples)) if row not in taken], sorted(held)


def _candidates(samples: Sequence[Sample]) -> list[int]:
    """Photos come at random. Frames come from their video's end, since one stretch has few neighbours."""
    rows = np.random.default_rng(0).permutation(len(samples)).tolist()
    frames = sorted((moment, row) for row, sample in enumerate(samples) if (moment := sample.video_time))
    return [frames.pop()[1] if samples[row].video_time else row for row in rows]


def _neighbours(samples: Sequence[Sample], held: Sequence[int]) -> list[int]:
    """The other frames that are too like a held one, nearest first."""
    moments = [moment for row in held if (moment := samples[row].video_time)]
    gaps = {
        row: min((abs(own.time - time) for video, time in moments if video == own.video), default=np.inf)
        for row, sample in enumerate(samples)
        if (own := sample.video_time) and row not in held
    }
    return sorted((row for row, gap in gaps.items() if gap < _NEIGHBOUR_SECONDS), key=gaps.__getitem__)
