"""Our own YOLO, as `export` writes it: letterbox, network, decode."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from detector.errors import UserError
from detector.media.picture import Picture
from detector.models.head_output import OpenHeadModel
from detector.models.letterbox import Letterbox
from detector.models.protocol import ModelInfo, Query, Runner, Stopwatch
from detector.models.seen_photos import SeenPhotos
from detector.models.yolo.output import YoloOutput
from detector.ops.decode import METADATA_KEY, HeadSpec, levels_of


class YoloModel(OpenHeadModel):
    def __init__(self, name: str, network: Runner) -> None:
        self._network = network
        self._head = head = HeadSpec.from_json(network.metadata[METADATA_KEY])
        self.info = ModelInfo(
            name,
            head.names,
            head.size,
            network.runtime,
            has_grid=True,
            batch=network.batch,
            workers=network.workers,
            seen_photos=SeenPhotos.from_metadata(network.metadata),
        )

    def on(self, network: Runner) -> "YoloModel":
        """The same model, on another runtime."""
        return YoloModel(self.info.name, network)

    def checked(self) -> Self:
        """Runs it once, since a file's description may not be that of its network."""
        head, side = self._head, 2 * max(self._head.strides)
        shapes = [level.shape for level in self._network.run(np.zeros((1, side, 2 * side, 3), np.uint8), 1)]
        expected = [
            (1, side // stride, 2 * side // stride, len(anchors), 5 + len(head.names))
            for stride, anchors in zip(head.strides, head.anchors, strict=True)
        ]
        if shapes != expected:
            raise UserError(
                f"{self.info.name} gives {shapes}, but its description says {expected}. Export it again."
            )
        return self

    def digest(self) -> str:
        return self._network.digest

    def head_outputs(self, pictures: Sequence[Picture], query: Query, watch: Stopwatch) -> list[YoloOutput]:
        head = self._head
        letterbox = Letterbox.top_left(pictures[0].size, query.size, max(head.strides))
        batch = letterbox.apply(pictures)
        watch.lap("resize")
        by_level = self._network.run(batch, query.threads)
        watch.lap("network")
        return [
            YoloOutput(letterbox, head.names, levels_of(raw, head), head, raw)
            for raw in zip(*by_level, strict=True)
        ]
