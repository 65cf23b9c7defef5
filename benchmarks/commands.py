"""Whole processes: `annotate` beside `yolo predict`, and beside a bare ffmpeg transcode as the floor."""

import sys
from pathlib import Path
from statistics import median

from benchmarks.harness import (
    EQUAL_SIZE,
    PEER,
    VIDEOS,
    Command,
    export_peer,
    lookonce,
    row,
    run,
    scratch,
    yolo,
)
from detector.media.video.writer import X264
from detector.tracking.regions import Region, encode_regions

_ROUNDS = 3


def ffmpeg(*arguments: object) -> Command:
    return ["ffmpeg", "-y", *map(str, arguments)]


def race(title: str, quick: dict[str, Command], slow: dict[str, Command]) -> None:
    """The quick commands run in every round and the slow ones once, in between."""
    rounds = [
        {name: run(command) for name, command in (quick | slow if n == 1 else quick).items()}
        for n in range(_ROUNDS)
    ]
    for name in quick | slow:
        costs = [each[name] for each in rounds if name in each]
        row(title, name, median(cost.seconds for cost in costs), round(max(cost.megabytes for cost in costs)))


def main(*chosen: str) -> None:
    """On the videos with these titles, or on all."""
    with scratch():
        street = VIDEOS / "street-1080p.mp4"
        run(ffmpeg("-i", street, "-frames:v", 1, "photo.jpg"))
        run(ffmpeg("-i", street, "-vf", "scale=854:480", "-preset", "veryfast", "480p.mp4"))
        run(ffmpeg("-i", street, "-t", 3, "-vf", "scale=3840:2160", "-preset", "veryfast", "4k.mp4"))
        best = export_peer("openvino", EQUAL_SIZE)
        Path("line.json").write_bytes(encode_regions([Region("middle", ((0.5, 0), (0.5, 1)))]))
        videos = {
            "720p": VIDEOS / "street-720p.mp4",
            "1080p": street,
            "480p": Path("480p.mp4"),
            "4K, 3 s": Path("4k.mp4"),
        }

        row("Source", "Command", "Seconds", "Peak MB")
        for title in chosen or videos:
            video = videos[title]
            annotate = lookonce("annotate", video, "-o", "out.mp4", "--overwrite")
            predict = yolo("predict", f"source={video}", "exist_ok=True")
            x264 = [word for name, value in X264.items() for word in (f"-{name}", value)]
            quick = {"ffmpeg": ffmpeg("-i", video, *x264, "-c:a", "copy", "floor.mp4")}
            slow = {"yolo predict": [*predict, f"model={PEER}"]}
            quick["yolo predict, fastest at equal accuracy"] = [*predict, f"model={best}"]
            if title == "720p":
                quick["annotate --fast"] = [*annotate, "--fast"]
                slow["annotate --track"] = [*annotate, "--track"]
                slow["annotate --conf 0.01"] = [*annotate, "--conf", "0.01"]
                slow["annotate --regions --report"] = [
                    *annotate,
                    "--regions",
                    "line.json",
                    "--report",
                    "r.html",
                ]
                slow["annotate --blur person"] = [*annotate, "--blur", "person", "--no-boxes"]
            race(title, quick | {"annotate": annotate}, slow)
            row(title, "output over source size", Path("out.mp4").stat().st_size / video.stat().st_size, "")
        photo = {
            "annotate": lookonce("annotate", "photo.jpg", "--overwrite"),
            "yolo predict": yolo("predict", "source=photo.jpg", f"model={PEER}"),
            "yolo predict, fastest at equal accuracy": yolo("predict", "source=photo.jpg", f"model={best}"),
        }
        race("One photo", photo, {})


if __name__ == "__main__":
    main(*sys.argv[1:])
