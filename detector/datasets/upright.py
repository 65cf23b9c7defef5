"""Bringing pixel labels onto the picture as a viewer shows it."""

from dataclasses import replace

import numpy as np

from detector.datasets.dataset import Sample
from detector.errors import UserError
from detector.media.photos import read_header

# EXIF orientations that swap the axes, and which of the new axes then run backwards.
_MIRRORED_AXES = {5: (False, False), 6: (True, False), 7: (True, True), 8: (False, True)}


def match_image(sample: Sample) -> Sample:
    """Checks the size that a label file states, `(0, 0)` if none, against the image itself."""
    size, orientation = read_header(sample.image)
    stated, corners = sample.size, sample.boxes.reshape(-1, 2, 2)
    if stated == size or not all(stated):
        return replace(sample, size=size)
    if stated == size[::-1] and orientation in _MIRRORED_AXES:
        # The labelling tool ignored EXIF, and drew on the stored pixels.
        turned = np.where(_MIRRORED_AXES[orientation], size - corners[..., ::-1], corners[..., ::-1])
        return replace(sample, size=size, boxes=np.sort(turned, axis=1).reshape(-1, 4))
    if not len(corners) or ((corners > np.add(stated, 2)).any() and (corners <= size).all()):
        return replace(sample, size=size)
    scale = np.divide(size, stated)
    if abs(scale[0] / scale[1] - 1) > 0.02:
        raise UserError(
            f"{sample.image} is {size[0]}x{size[1]}, but its labels are for {stated[0]}x{stated[1]}. "
            "Use the image that was labelled, or mend the size in the label file."
        )
    return replace(
        sample, size=size, boxes=(corners * scale).reshape(-1, 4), areas=sample.areas * scale.prod()
    )
