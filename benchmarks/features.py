"""Each feature through the command, the Python API and the window, on a small input and a large one."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import detector
from benchmarks.commands import annotate, ffmpeg
from benchmarks.harness import VIDEOS, row, run
from benchmarks.window import desktop, opened, wait
from detector.media.sources import Video
from detector.tracking.regions import Region, encode_regions

_LINE = Region("middle", ((0.5, 0), (0.5, 1)))
_ZONE = Region("left", ((0.05, 0.3), (0.45, 0.3), (0.45, 0.95), (0.05, 0.95)))
_FEATURES: dict[str, tuple[str, dict[str, Any]]] = {
    "A copy": ("", {}),
    "Tracking": ("--track", {"track": True}),
    "Counting": ("--regions regions.json", {"regions": [_LINE, _ZONE]}),
    "Blur": ("--blur person", {"blur": ["person"]}),
}
"""The command's options, and the same for the API."""


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def in_the_window(video: Path, options: dict[str, Any]) -> float:
    """From choosing Export until the file is there, with the picture paused."""
    regions = {str(video.resolve()): [each.to_entry() for each in options.get("regions", ())]}
    window = opened(Video(video), **options | {"regions": regions})
    window.transport.play.trigger()
    output = Path("from-the-window.mp4").resolve()
    output.unlink(missing_ok=True)
    window.dialogs.new_file = lambda *_: output  # type: ignore[method-assign]

    def export() -> None:
        window.exports.copy.trigger()
        while not output.exists():
            wait(0.02)

    seconds = seconds_of(export)
    window.close()
    return seconds


def main() -> None:
    with desktop():
        Path("regions.json").write_bytes(encode_regions([_LINE, _ZONE]))
        run(ffmpeg("-i", VIDEOS / "webcam.mkv", "-t", 3, "-preset", "veryfast", "small.mp4"))
        run(
            ffmpeg(
                "-stream_loop",
                9,
                "-i",
                VIDEOS / "bottles.mp4",
                "-t",
                10,
                "-vf",
                "scale=-2:1080",
                "-preset",
                "veryfast",
                "large.mp4",
            )
        )
        model = detector.load()
        row("Video", "Feature", "Command", "API", "Window")
        for video in (Path("small.mp4"), Path("large.mp4")):
            for title, (words, options) in _FEATURES.items():
                by_api = partial(model.annotate, video, "from-python.mp4", overwrite=True, **options)
                by_command = run(annotate(video, *words.split())).seconds
                row(video.stem, title, by_command, seconds_of(by_api), in_the_window(video, options))


if __name__ == "__main__":
    main()
