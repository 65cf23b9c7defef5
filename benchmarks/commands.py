"""Whole processes: `annotate` beside `yolo predict`, and beside a bare ffmpeg transcode as the floor."""

import sys
import uuid
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.harness import (
    DATA,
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
STREET = VIDEOS / "street-720p.mp4"
NEW_FOLDER = "NEW"
"""Stands for another name in each round, since a folder run skips what is finished."""


def ffmpeg(*arguments: object) -> Command:
    return ["ffmpeg", "-y", *map(str, arguments)]


def race(title: str, quick: dict[str, Command], slow: dict[str, Command]) -> None:
    """The quick commands run in every round and the slow ones once, in between."""
    costs = defaultdict(list)
    for number in range(_ROUNDS):
        for name, command in (quick | slow if number == 1 else quick).items():
            costs[name].append(run([uuid.uuid4().hex if word == NEW_FOLDER else word for word in command]))
    for name, own in costs.items():
        seconds, cores, megabytes = map(median, zip(*own, strict=True))
        row(title, name, seconds, cores, round(megabytes))


def transcode(video: Path) -> Command:
    x264 = [word for name, value in X264.items() for word in (f"-{name}", value)]
    return ffmpeg("-i", video, *x264, "-c:a", "copy", "floor.mp4")


def annotate(source: object, *options: object) -> Command:
    return lookonce("annotate", source, "--overwrite", *options)


def predict(source: object, model: str, *options: str) -> Command:
    return yolo("predict", f"source={source}", f"model={model}", "exist_ok=True", *options)


def with_a_copy(title: str, video: Path) -> None:
    quick = {
        "ffmpeg": transcode(video),
        "yolo predict, fastest at equal accuracy": predict(video, export_peer("openvino", EQUAL_SIZE)),
        "annotate": annotate(video, "-o", "out.mp4"),
    }
    race(title, quick, {"yolo predict": predict(video, PEER)})
    row(title, "output over source size", Path("out.mp4").stat().st_size / video.stat().st_size, "")


def in_4k() -> None:
    run(
        ffmpeg(
            "-i",
            VIDEOS / "street-1080p.mp4",
            "-t",
            5,
            "-vf",
            "scale=3840:2160",
            "-preset",
            "veryfast",
            "4k.mp4",
        )
    )
    race("4K, 5 s", {"ffmpeg": transcode(Path("4k.mp4")), "annotate": annotate("4k.mp4")}, {})


def with_options() -> None:
    Path("line.json").write_bytes(encode_regions([Region("middle", ((0.5, 0), (0.5, 1)))]))
    choices = (
        "--fast",
        "--track",
        "--conf 0.01",
        "--regions line.json --report r.html",
        "--blur person --no-boxes",
        f"--model {PEER} --size 416",
    )
    race("720p", {"annotate": annotate(STREET)}, {each: annotate(STREET, *each.split()) for each in choices})


def records_only() -> None:
    quick = {
        "ffmpeg, decoding alone": ffmpeg("-i", STREET, "-an", "-f", "null", "-"),
        "yolo predict, OpenVINO at 320": predict(
            STREET, export_peer("openvino", 320), "save=False", "save_txt=True"
        ),
        "annotate": annotate(STREET, "--no-copy", "--detections", "d.csv"),
    }
    race("720p, records only", quick, {})


def folders() -> None:
    photos = DATA / "voc07-test" / "JPEGImages"
    peer = predict(photos, export_peer("openvino", 320, square=True))
    race(
        "496 photos",
        {"yolo predict, OpenVINO at 320": peer, "annotate": annotate(photos, "-o", NEW_FOLDER)},
        {},
    )
    Path("clips").mkdir()
    run(
        ffmpeg(
            "-i",
            STREET,
            "-vf",
            "scale=640:360",
            "-g",
            30,
            "-f",
            "segment",
            "-segment_time",
            1,
            "-reset_timestamps",
            1,
            "clips/%02d.mp4",
        )
    )
    race("20 clips of 1 s", {"annotate": annotate("clips", "-o", NEW_FOLDER)}, {})


def one_photo() -> None:
    run(ffmpeg("-i", VIDEOS / "street-1080p.mp4", "-frames:v", 1, "photo.jpg"))
    quick = {
        "annotate": annotate("photo.jpg"),
        "yolo predict": predict("photo.jpg", PEER),
        "yolo predict, fastest at equal accuracy": predict("photo.jpg", export_peer("openvino", EQUAL_SIZE)),
    }
    race("One photo", quick, {})


RACES: dict[str, Callable[[], None]] = {
    "720p": partial(with_a_copy, "720p", STREET),
    "1080p": partial(with_a_copy, "1080p", VIDEOS / "street-1080p.mp4"),
    "4k": in_4k,
    "options": with_options,
    "records": records_only,
    "folders": folders,
    "photo": one_photo,
}


def main(*chosen: str) -> None:
    """The races with these names, or all."""
    with scratch():
        run(lookonce("bench", "--model", "nano", "--model", PEER, "--size", 416, "--seconds", 0.1))
        row("Source", "Command", "Seconds", "Cores busy", "Peak MB")
        for name in chosen or RACES:
            RACES[name]()


if __name__ == "__main__":
    main(*sys.argv[1:])
