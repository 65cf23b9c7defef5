"""The Python API."""

import logging
from collections.abc import Generator, Iterable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from detector.arrays import Pixels
from detector.errors import UserError
from detector.media.photos import is_image, read_image, to_rgb
from detector.media.picture import Frame, Still
from detector.models.catalogue import NANO
from detector.models.loader import load_model
from detector.models.protocol import Model
from detector.pipeline.frames import check_classes, detect_frames, detect_still
from detector.pipeline.state import Effects
from detector.result import Result
from detector.settings import Settings
from detector.system.progress import Progress
from detector.tracking.regions import Region

if TYPE_CHECKING:
    from detector.datasets.writer import Format
    from detector.export.annotate import Summary

Names = str | Iterable[str]


def load(model: str | Path = NANO, *, device: str = "cpu", **options: Any) -> "Detector":
    """`model` is as `--model` takes it. `options` are the defaults of every call: see `Detector`."""
    return Detector(load_model(model, device), **options)


class Detector:
    """Any method also takes these options, for that call alone.

    They are the fields of `Settings`, and `track`, `blur` (class names) and `regions`.
    """

    def __init__(self, model: Model, **options: Any) -> None:
        self.model = model
        self._options = options
        self._usual = self._choices(options)

    @property
    def names(self) -> tuple[str, ...]:
        return self.model.info.names

    def __call__(
        self, image: str | Path | Pixels | Image.Image, *, bgr: bool = False, **options: Any
    ) -> Result:
        """Detects in one image. An array is RGB, or with `bgr=True` as OpenCV gives it."""
        return detect_still(self.model, Frame(_still(image, bgr)), *self._with(options))

    def video(
        self, source: str | int | Path, *, fast: bool = False, **options: Any
    ) -> Generator[Result, None, None]:
        """A result for every frame of a file, or for the newest frame of a camera or stream."""
        from detector.media.sources import parse_source
        from detector.media.video.file import VideoFile
        from detector.media.video.reconnect import live_frames

        opened, (settings, effects) = parse_source(source), self._with(options)

        def results(frames: Generator[Frame, None, None], live: bool) -> Generator[Result, None, None]:
            with closing(detect_frames([self.model], frames, settings, effects, fast, live)) as stream:
                yield from (result for (result,) in stream)

        if not isinstance(opened, Path):
            yield from results(live_frames(opened, Progress(report=_warn), backlog=1), live=True)
        elif is_image(opened):
            yield self(opened, **options)
        else:
            with VideoFile(opened) as video:
                yield from results(video.frames(), live=False)
            _warn(video.warning)

    def annotate(
        self,
        source: str | Path,
        output: str | Path | None,
        *,
        detections: str | Path | None = None,
        counts: str | Path | None = None,
        fast: bool = False,
        overwrite: bool = False,
        **options: Any,
    ) -> "Summary":
        """As `lookonce annotate`, for one video or photo."""
        from detector.export.annotate import Job, Outputs, annotate
        from detector.media.sources import parse_path

        path = parse_path(source)
        copy, records, crossings = (Path(each) if each else None for each in (output, detections, counts))
        outputs = Outputs(copy, records, crossings)
        outputs.check(path, overwrite)
        return annotate(path, Job([self.model], *self._with(options), fast), outputs, Progress())

    def label(
        self,
        source: str | Path,
        folder: str | Path,
        *,
        format: "Format" = "yolo",
        every: float = 0.5,
        **options: Any,
    ) -> int:
        """As `lookonce label`. Returns the number of images."""
        from detector.export.labelling import label
        from detector.media.sources import parse_path

        images, problems = label(
            parse_path(source), Path(folder), self.model, self._with(options)[0], Progress(), format, every
        )
        for problem in problems:
            _warn(problem)
        return images

    def _with(self, options: dict[str, Any]) -> tuple[Settings, Effects]:
        return self._choices(self._options | options) if options else self._usual

    def _choices(self, options: dict[str, Any]) -> tuple[Settings, Effects]:
        def split(
            track: bool = False,
            blur: Names = (),
            regions: Iterable[Region] = (),
            classes: Names | None = None,
            **rest: Any,
        ) -> tuple[Settings, Effects]:
            return Settings(classes=None if classes is None else _names(classes), **rest), Effects(
                track, _names(blur), tuple(regions)
            )

        settings, effects = split(**options)
        check_classes([self.model], settings, effects)
        return settings, effects


def _names(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _warn(problem: str | None) -> None:
    if problem:
        logging.getLogger("lookonce").warning(problem)


def _still(image: str | Path | Pixels | Image.Image, bgr: bool) -> Still:
    if isinstance(image, str | Path):
        return Still(read_image(Path(image)))
    if isinstance(image, Image.Image):
        return Still(to_rgb(image))
    if (
        not isinstance(image, np.ndarray)
        or image.dtype != np.uint8
        or not image.size
        or image.shape[2:] not in ((), (3,), (4,))
        or image.ndim < 2
    ):
        kind = (
            f"{image.dtype} of shape {image.shape}" if isinstance(image, np.ndarray) else type(image).__name__
        )
        raise UserError(
            f"Cannot detect in {kind}. Give a path, a Pillow image, or uint8 of shape (height, width, 3)."
        )
    return Still(image if image.shape[2:] == (3,) else to_rgb(Image.fromarray(image)), bgr)
