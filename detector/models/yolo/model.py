"""Our own YOLO, as `export` writes it: letterbox, network, decode."""

from collections.abc import Sequence

from detector.detections import Detections
from detector.media.picture import Picture
from detector.models.letterbox import Letterbox
from detector.models.protocol import ModelInfo, Query, Runner, Stopwatch
from detector.ops.decode import METADATA_KEY, HeadSpec, decode


class YoloModel:
    def __init__(self, name: str, network: Runner) -> None:
        self._network = network
        self._head = head = HeadSpec.from_json(network.metadata[METADATA_KEY])
        self.info = ModelInfo(
            name, head.names, head.size, network.runtime, batch=network.batch, workers=network.workers
        )

    def infer(self, pictures: Sequence[Picture], query: Query, watch: Stopwatch) -> list[Detections]:
        letterbox = Letterbox.top_left(pictures[0].size, query.size, max(self._head.strides))
        batch = letterbox.apply(pictures)
        watch.lap("resize")
        levels = self._network.run(batch, query.threads)
        watch.lap("network")
        found = [
            letterbox.invert(decode(image_levels, self._head, query.floor, query.every_class))
            for image_levels in zip(*levels, strict=True)
        ]
        watch.lap("decode")
        return found
