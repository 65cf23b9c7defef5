"""An output has one owner, and whatever has a final name is whole and current."""

import errno
import os
import random
import shutil
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from detector.errors import UserError
from detector.export.annotate import Outputs
from detector.export.folder import FolderRun, claim_folder
from detector.media.photos import read_image
from detector.media.sources import Folder
from detector.media.video.file import VideoFile
from detector.models.catalogue import NANO_ONNX
from detector.models.precision import int8_path
from detector.pipeline.job import Job
from detector.system.outputs import Claims, OutputError
from detector.system.progress import Progress
from tests.helpers.media import PICTURE, SMALL, ffmpeg
from tests.helpers.stream_server import mjpeg_camera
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


def test_a_second_run_is_refused_at_once_and_a_killed_runs_recording_is_kept(photo, tmp_path):
    output, partial = tmp_path / "out.mp4", tmp_path / "out.partial.mp4"
    with mjpeg_camera(photo) as url:
        process = start_lookonce("annotate", url, "-o", output)
        wait_for(lambda: partial.exists() and partial.stat().st_size)
        assert "Another run" in refusal(lookonce("annotate", "sample", "-o", output, "--overwrite"))
        kill(process)
    recording = partial.read_bytes()
    assert "may be its only copy" in refusal(lookonce("annotate", "sample", "-o", output))
    assert partial.read_bytes() == recording
    succeeded(lookonce("annotate", "sample", "-o", output, "--overwrite", "--fast"))
    assert [path.name for path in tmp_path.iterdir()] == ["out.mp4"]


def test_a_file_that_appears_during_the_work_is_not_replaced(tmp_path):
    with Claims() as claims:
        output = claims.file(tmp_path / "a.txt")
        output.path.write_text("theirs")
        with pytest.raises(OutputError, match=r"a\.partial\.txt"):
            output.save(b"ours")
    assert (output.path.read_bytes(), output.partial.read_bytes()) == (b"theirs", b"ours")


@pytest.mark.skipif(os.name != "nt", reason="only Windows forbids these")
def test_what_windows_would_refuse_at_the_end_is_refused_at_the_start(tmp_path):
    with Claims(overwrite=True) as claims, (tmp_path / "held.csv").open("w"):
        for name, cause in (("what?.jpg", r"allows no \?"), ("held.csv", "has it open")):
            with pytest.raises(OutputError, match=cause):
                claims.file(tmp_path / name)


def test_a_picture_too_wide_for_its_format_is_refused(tmp_path):
    Image.new("RGB", (17_000, 40)).save(tmp_path / "wide.png")
    assert "16,383" in refusal(lookonce("annotate", tmp_path / "wide.png", "-o", tmp_path / "wide.webp"))


@pytest.mark.parametrize("name", ["pages.tiff", "moving.webp"])
def test_pages_that_are_left_out_are_mentioned(name, photo, tmp_path):
    Image.fromarray(photo).save(tmp_path / name, save_all=True, append_images=[Image.fromarray(photo[::-1])])
    assert (
        "2 pages or frames"
        in succeeded(lookonce("annotate", tmp_path / name, "-o", tmp_path / "a.jpg")).stderr
    )


def test_streams_that_are_left_out_are_mentioned(tmp_path):
    (tmp_path / "a.srt").write_text("1\n00:00:00,000 --> 00:00:01,000\nHello\n")
    ffmpeg(
        *PICTURE,
        "-i",
        tmp_path / "a.srt",
        "-map",
        "0:v",
        "-map",
        "0:v",
        "-map",
        1,
        "-vf",
        SMALL,
        tmp_path / "a.mkv",
    )
    said = succeeded(lookonce("annotate", tmp_path / "a.mkv", "-o", tmp_path / "out.mp4")).stderr
    assert "2 video streams" in said
    assert "subtitles" in said


@posix_only
def test_a_source_that_is_deleted_while_it_is_read(tmp_path):
    ffmpeg(*PICTURE, "-vf", SMALL, tmp_path / "a.ts")
    with VideoFile(tmp_path / "a.ts") as video:
        (tmp_path / "a.ts").unlink()
        assert (len(list(video.frames())), video.warnings) == (36, [])


@pytest.fixture
def folder(photo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    for number in range(3):
        Image.fromarray(photo[:, 40 * number :]).save(f"in/{number}.jpg")
    return "annotate", "in", "-o", "out"


def test_a_sharp_copy_never_passes_for_a_blurred_one(folder):
    succeeded(lookonce(*folder))
    sharp = Path("out/0.jpg").read_bytes()
    succeeded(lookonce(*folder, "--blur", "person", "--no-copy", "--detections", "d.csv", "--overwrite"))
    assert "3 annotated" in succeeded(lookonce(*folder, "--blur", "person")).stdout
    assert Path("out/0.jpg").read_bytes() != sharp
    assert "0 annotated, 3 already" in succeeded(lookonce(*folder, "--blur", "person", "--overwrite")).stdout


def test_another_model_at_the_same_path_is_another_model(folder):
    shutil.copyfile(NANO_ONNX, "mine.onnx")
    succeeded(lookonce(*folder, "-m", "mine.onnx"))
    shutil.copyfile(int8_path(NANO_ONNX), "mine.onnx")
    assert "another model" in refusal(lookonce(*folder, "-m", "mine.onnx"))


def test_a_copy_that_the_user_has_changed_is_neither_trusted_nor_replaced(folder):
    succeeded(lookonce(*folder))
    Path("out/1.jpg").write_bytes(b"my edit")
    assert "1.jpg already exists" in refusal(lookonce(*folder))
    assert Path("out/1.jpg").read_bytes() == b"my edit"


def test_files_that_are_not_media_are_mentioned(folder):
    Path("in/raw.dng").touch()
    assert "raw.dng" in succeeded(lookonce(*folder)).stderr


class Killed(BaseException):
    pass


def paint(path, shade):
    """A photo, or a video of three frames, in one shade. Its time stays, as some editors keep it."""
    if path.suffix == ".png":
        Image.new("L", (64, 48), shade).save(path, compress_level=0)
    else:
        with av.open(path, "w") as video:
            stream = video.add_stream("libx264", 10, width=64, height=48)
            frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), shade, np.uint8), "rgb24")
            for each in (frame, frame, frame, None):
                video.mux(stream.encode(each))
    os.utime(path, (1e9, 1e9))


def shade_and_edge(path):
    """The shade of a copy's source, and where its model's box ends."""
    if path.suffix == ".png":
        pixels = read_image(path)
    else:
        with VideoFile(path) as video:
            pixels, _, _ = (frame.picture.rgb() for frame in video.frames())
    coloured = np.ptp(pixels[40].astype(int), axis=1) > 40
    return round(pixels[44, 60, 0] / 20) * 20, round(np.flatnonzero(coloured).max() / 10) * 10


@pytest.mark.parametrize("seed", range(12))
def test_runs_kills_and_changes_never_leave_a_stale_or_broken_file(seed, tmp_path, monkeypatch):
    chance = random.Random(seed)
    source, output, table = tmp_path / "in", tmp_path / "out", tmp_path / "all.csv"
    (source / "deep").mkdir(parents=True)
    shades = dict.fromkeys(("a.png", "a.partial.png", "deep/a.png", "clip.mp4"), 100)
    for name, shade in shades.items():
        paint(source / name, shade)

    steps_left, failure = [None], [Killed()]

    def failing(real):
        def step(*arguments, **options):
            if steps_left[0] is not None:
                steps_left[0] -= 1
                if steps_left[0] < 0:
                    raise failure[0]
            return real(*arguments, **options)

        return step

    for name in ("replace", "write_bytes"):
        monkeypatch.setattr(Path, name, failing(getattr(Path, name)))

    def run(edge, copies, overwrite):
        def see(picture):
            return [[0, 0, edge, 48, round(picture.rgb()[0, 0, 0] / 20) / 20 + 0.3, 0]]

        job = Job((ScriptedModel(see, name=f"edge {edge}"),))
        with Claims(overwrite) as claims:
            claim_folder(claims, Folder(source), output)
            wanted = Outputs(output if copies else None, table)
            return FolderRun(Folder(source), output, job, wanted, overwrite).run(claims, Progress())

    edge = 20
    for _ in range(10):
        if chance.random() < 0.4:
            name = chance.choice(sorted(shades))
            shades[name] = chance.randrange(40, 240, 20)
            paint(source / name, shades[name])
        changed = chance.random() < 0.4
        edge, copies = chance.choice([20, 30, 40]) if changed else edge, chance.random() < 0.8
        before = {path: path.read_bytes() for path in (table, *(output / n for n in shades)) if path.exists()}
        steps_left[0] = chance.choice([None, chance.randrange(30)])
        failure[0] = chance.choice([Killed(), OSError(errno.ENOSPC, "No space left on device")])
        try:
            summary = run(edge, copies, overwrite=changed)
        except (Killed, OSError, OutputError):
            summary = None
        except UserError as error:  # The run that changed the options was killed before it began.
            assert "other options" in str(error)
            summary = None
        steps_left[0] = None

        current = {name: (shade, edge) for name, shade in shades.items()}
        named = {name: output / name for name in shades if (output / name).exists()}
        fresh = {name for name, path in named.items() if path.read_bytes() != before.get(path)}
        # Once a run has made anything, nothing that it was asked for may be left from another.
        for name, path in named.items():
            assert shade_and_edge(path) == current[name] or not (copies and (fresh or summary))
        if table.exists() and (summary or fresh or table.read_bytes() != before.get(table)):
            rows = {
                row["source"]: (round((float(row["score"]) - 0.3) * 400), float(row["x2"]))
                for row in read_table(table)
            }
            assert rows == current
        if summary:
            assert (summary.failures, table.exists(), len(named) == len(shades) or not copies) == (
                [],
                True,
                True,
            )

    run(edge, True, overwrite=True)
    assert run(edge, True, overwrite=False).skipped == len(shades)
