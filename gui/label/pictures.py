"""Photos as Qt images. The next ones are decoded while the user looks at this one."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, cast

import cv2
from PyQt6.QtGui import QImage

from detector.arrays import Pixels, Size
from detector.media.photos import read_image
from detector.media.picture import Still, fit, shrunk

_PREVIEW_SIDE = 1600


class Picture(NamedTuple):
    whole: QImage
    preview: QImage
    """Qt's own scaling skips pixels, so a large photo that is shown small is drawn from this."""

    @property
    def size(self) -> Size:
        return self.whole.width(), self.whole.height()


class Pictures:
    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(1, "lookonce-pictures")
        self._loading: dict[Path, Future[Picture]] = {}

    def get(self, path: Path, then: Sequence[Path]) -> Picture:
        """Keeps only `path` and those that may be wanted `then`."""
        earlier, self._loading = self._loading, {}
        for stale in earlier.keys() - {path, *then}:
            earlier[stale].cancel()
        for each in dict.fromkeys([path, *then]):
            self._loading[each] = earlier.get(each) or self._pool.submit(_load, each)
        return self._loading[path].result()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


def _load(path: Path) -> Picture:
    still = Still(read_image(path))
    whole = _image(still.rgb())
    is_large = max(still.size) > _PREVIEW_SIDE
    return Picture(whole, _image(shrunk(still, fit(still.size, _PREVIEW_SIDE))) if is_large else whole)


def _image(rgb: Pixels) -> QImage:
    bgra = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA)
    height, width = bgra.shape[:2]
    return QImage(cast(bytes, bgra.data), width, height, bgra.strides[0], QImage.Format.Format_RGB32).copy()
