import contextlib
import os
import shutil
import signal
import time
from collections import Counter

import numpy as np
import pillow_heif
import psutil
import pytest
from PIL import Image

from detector import Detector
from detector.media.photos import read_header, read_image
from detector.media.sources import SAMPLE
from detector.media.video.file import VideoFile
from detector.tracking.regions import Region, encode_regions
from tests.helpers.media import BEEP, PICTURE, SMALL, ffmpeg, frame_times, read_rows, streams
from tests.helpers.support import (
    ScriptedModel,
    kill,
    lookonce,
    posix_only,
    read_table,
    refusal,
    start_lookonce,
    succeeded,
    wait_for,
)


@pytest.fixture(scope="module")
def long_video(tmp_path_factory):
    path = tmp_path_factory.mktemp("long") / "long.mp4"
    ffmpeg("-stream_loop", 9, "-i", SAMPLE, "-f", "lavfi", "-i", "sine=d=80", "-c:v", "copy", path)
    return path


def test_records_in_both_formats_agree(tmp_path):
    (tmp_path / "r.json").write_bytes(encode_regions([Region("middle", ((0.5, 0), (0.5, 1)))]))
    for suffix in ("jsonl", "csv"):
        files = "--detections", tmp_path / f"d.{suffix}", "--counts", tmp_path / f"c.{suffix}"
        succeeded(
            lookonce(
                "annotate",
                "sample",
                "--no-copy",
                "--classes",
                "cat",
                "--regions",
                tmp_path / "r.json",
                *files,
            )
        )
    rows, table = read_rows(tmp_path / "d.jsonl"), read_table(tmp_path / "d.csv")
    assert [row["frame"] for row in rows] == list(range(240))
    assert [(row["frame"], each["box"][0], each["track"]) for row in rows for each in row["detections"]] == [
        (int(row["frame"]), float(row["x1"]), int(row["track"])) for row in table
    ]
    crossings = read_rows(tmp_path / "c.jsonl")
    assert [(each["label"], each["direction"]) for each in crossings] == [("cat", "in"), ("cat", "out")]
    assert crossings[0]["time"] + crossings[1]["time"] == pytest.approx(8, abs=0.4)
    assert len(read_table(tmp_path / "c.csv")) == 2


def test_a_class_name_is_not_a_formula(photo, tmp_path):
    Image.fromarray(photo).save(tmp_path / "a.png")
    model = Detector(ScriptedModel(lambda _: [[0, 0, 9, 9, 0.9, 0]], names=['=1+1,"猫"']))
    model.annotate(tmp_path / "a.png", None, detections=tmp_path / "d.csv")
    assert read_table(tmp_path / "d.csv")[0]["label"] == '\'=1+1,"猫"'


def test_neither_the_source_nor_another_file_is_overwritten(tmp_path):
    source = shutil.copyfile(SAMPLE, tmp_path / "a.partial.mp4")
    os.link(source, tmp_path / "link.mp4")
    (tmp_path / "other.mp4").write_text("mine")
    for name in ("a.partial.mp4", "link.mp4", "a.mp4"):
        assert "would overwrite" in refusal(
            lookonce("annotate", source, "-o", tmp_path / name, "--overwrite")
        )
    assert "already exists" in refusal(lookonce("annotate", source, "-o", tmp_path / "other.mp4"))
    assert (source.read_bytes(), (tmp_path / "other.mp4").read_text(encoding="utf-8")) == (
        SAMPLE.read_bytes(),
        "mine",
    )


@pytest.mark.parametrize("ending", [pytest.param("interrupt", marks=posix_only), "kill"])
def test_an_interrupted_run_leaves_only_partial_files(ending, long_video, tmp_path):
    process = start_lookonce("annotate", long_video, "-o", "out.mp4", "--detections", "d.jsonl", cwd=tmp_path)
    wait_for(
        lambda: (tmp_path / "d.partial.jsonl").exists() and (tmp_path / "d.partial.jsonl").stat().st_size
    )
    if ending == "interrupt":
        process.send_signal(signal.SIGINT)
        assert "out.partial.mp4" in process.communicate()[1]
    else:
        kill(process)
    assert process.returncode != 0
    assert all(".partial." in path.name for path in tmp_path.iterdir())
    if ending == "interrupt":
        assert len(frame_times(tmp_path / "out.partial.mp4")) == len(read_rows(tmp_path / "d.partial.jsonl"))
        assert streams(tmp_path / "out.partial.mp4", "audio")


@posix_only
def test_a_full_disk_is_named_and_leaves_nothing_that_looks_finished(tmp_path, tmp_path_factory, monkeypatch):
    import resource

    logs = tmp_path_factory.mktemp("full")
    (logs / "lookonce.log").write_bytes(b"." * 100_000)
    monkeypatch.setenv("LOOKONCE_LOGS", str(logs))

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    process = start_lookonce("annotate", "sample", "-o", "out.mp4", cwd=tmp_path, preexec_fn=fill)
    (line,) = process.communicate()[1].splitlines()
    assert "Could not write out.mp4" in line
    assert [path.name for path in tmp_path.iterdir()] == ["out.partial.mp4"]


def test_memory_does_not_grow_with_the_video(long_video, tmp_path):
    def peak(source):
        process = start_lookonce("annotate", source, "-o", tmp_path / "out.mp4", "--overwrite", "--track")
        highest = 0
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                highest = max(highest, psutil.Process(process.pid).memory_info().rss)
            time.sleep(0.02)
        assert not process.communicate()[1]
        assert process.returncode == 0
        return highest

    assert peak(long_video) < min(1.1 * peak(SAMPLE), 400e6)


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", ["-movflags", "faststart"]), ("a.mkv", []), ("a.ts", []), ("a.avi", [])]
)
def test_a_cut_off_file_gives_what_can_be_read_and_says_where_it_stopped(name, options, tmp_path):
    ffmpeg("-i", SAMPLE, *BEEP, "-vf", SMALL, "-preset", "veryfast", *options, tmp_path / name)
    whole = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(whole[: len(whole) * 2 // 3])
    done = succeeded(lookonce("annotate", tmp_path / name, "-o", tmp_path / "out.mp4"))
    frames = len(frame_times(tmp_path / "out.mp4"))
    assert frames == len(frame_times(tmp_path / name))
    assert f"after {frames} frames" in done.stderr


def test_damage_in_the_middle_is_passed_over_and_reported(tmp_path):
    content = bytearray(SAMPLE.read_bytes())
    content[230_000:240_000] = bytes(10_000)
    (tmp_path / "a.mp4").write_bytes(content)
    done = succeeded(lookonce("annotate", tmp_path / "a.mp4", "-o", tmp_path / "out.mp4"))
    assert "damaged" in done.stderr
    assert frame_times(tmp_path / "out.mp4")[-1] == pytest.approx(239 / 30, abs=1e-3)


@pytest.mark.parametrize("name", ["a.mp4", "a.ts", "a.avi", "a.h264", "a.gif"])
def test_seeking_lands_on_the_frame_that_shows_then(name, tmp_path):
    ffmpeg(*PICTURE, "-vf", SMALL, "-g", 12, "-bf", 2, tmp_path / name)
    with VideoFile(tmp_path / name) as video:
        frames = list(video.frames())
        for index in (20, 0, 35, 12, 11):
            frame = next(video.frames_from(frames[index].time + 0.01))
            assert frame.time == pytest.approx(frames[index].time)
            assert np.array_equal(frame.picture.rgb(), frames[index].picture.rgb())


def sideways(image):
    exif = Image.Exif()
    exif[0x0112] = 6
    return image.transpose(Image.Transpose.ROTATE_90), {"exif": exif.tobytes()}


@pytest.mark.parametrize(
    ("name", "prepare", "grey"),
    [
        *((f"turned.{suffix}", sideways, False) for suffix in ("JPG", "webp", "heic", "png", "tiff")),
        ("cmyk.jpg", lambda image: (image.convert("CMYK"), {}), False),
        ("alpha.png", lambda image: (image.convert("RGBA"), {}), False),
        ("grey.png", lambda image: (image.convert("L"), {}), True),
        (
            "deep.png",
            lambda image: (Image.fromarray(np.asarray(image.convert("L")) * np.uint16(257)), {}),
            True,
        ),
    ],
)
def test_photos(name, prepare, grey, photo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pillow_heif.register_heif_opener()
    image, options = prepare(Image.fromarray(photo))
    image.save(name, **options)
    expected = np.asarray(Image.fromarray(photo).convert("L" if grey else "RGB").convert("RGB"), int)
    assert np.abs(read_image(tmp_path / name) - expected).mean() < 4
    assert read_header(tmp_path / name)[0] == (960, 540)
    succeeded(lookonce("annotate", name, "--detections", "d.jsonl"))
    assert "person" in [each["label"] for each in read_rows(tmp_path / "d.jsonl")[0]["detections"]]
    assert read_header(next(tmp_path.glob("*-annotated.*")))[0] == (960, 540)


def test_a_folder_carries_on_past_a_bad_file_and_skips_what_is_finished(photo, tmp_path):
    source, output = tmp_path / "in", tmp_path / "in" / "out"
    (source / "deep").mkdir(parents=True)
    Image.fromarray(photo).save(source / "deep" / "a.jpg")
    for name in ("clip.mp4", "clip.mkv"):
        ffmpeg(*PICTURE, "-vf", SMALL, source / name)
    for name in ("bad.jpg", "bad.mov", "notes.txt"):
        (source / name).write_text("not a picture")
    arguments = ("annotate", source, "-o", output, "--detections", tmp_path / "all.jsonl")

    first = lookonce(*arguments)
    assert (first.returncode, first.stderr.count("Failed: ")) == (1, 2)
    assert "3 annotated, 0 already finished, 2 failed" in first.stdout
    Image.fromarray(photo).save(source / "bad.jpg")
    (source / "bad.mov").unlink()
    assert "1 annotated, 3 already finished, 0 failed" in succeeded(lookonce(*arguments)).stdout
    names = [row["source"] for row in read_rows(tmp_path / "all.jsonl")]
    assert Counter(names) == {"bad.jpg": 1, "deep/a.jpg": 1, "clip.mp4": 36, "clip.mkv": 36}
    assert {path.name for path in output.glob("clip*")} == {"clip.mp4", "clip.mkv.mp4"}
    assert "other options" in refusal(lookonce(*arguments, "--blur", "person"))
    assert "holds the sources" in refusal(lookonce("annotate", source, "-o", source, "--overwrite"))
