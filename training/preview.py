"""A picture of an augmented batch."""

from pathlib import Path

import numpy as np
import torch

from detector.detections import Detections
from detector.drawing.painter import painted
from detector.images import write_image
from training.batches import Batches

_SHOWN, _ACROSS = 8, 4


def preview_batch(batches: Batches, device: torch.device, names: tuple[str, ...], path: Path) -> None:
    """What the network is shown, with the boxes that it is asked for."""
    first = batches.make(step=0)
    images = batches.photos.render(*first.to(device).prepared)[:_SHOWN].byte().cpu().numpy()
    image_ids, boxes, class_ids, real = (tensor.numpy() for tensor in first.targets)
    labels = Detections(boxes, np.ones(len(boxes)), class_ids, names)
    tiles = [
        painted(image, labels[real & (image_ids == at)], scores=False) for at, image in enumerate(images)
    ]
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % _ACROSS)
    write_image(
        path, np.vstack([np.hstack(tiles[at : at + _ACROSS]) for at in range(0, len(tiles), _ACROSS)])
    )
