import itertools
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest

import detector
from detector.export.annotate import Outputs, annotate
from detector.media.sources import parse_source
from detector.media.video import camera as cameras
from detector.pipeline.job import Job
from detector.system.outputs import Claims
from detector.system.progress import Progress
from tests.helpers.media import frame_times, read_rows
from tests.helpers.stream_server import PASSWORD, mjpeg_camera
from tests.helpers.support import (
    ScriptedModel,
    kill,
    lookonce,
    posix_only,
    program,
    refusal,
    start_lookonce,
    succeeded,
    wait_for,
)


def test_no_refusal_shows_the_password(rtsp, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wrong = rtsp.url.replace(PASSWORD, PASSWORD + "x")
    assert "password was refused" in refusal(lookonce("annotate", wrong))
    for arguments in (
        ["annotate", wrong],
        ["annotate", "sample", wrong],
        ["evaluate", wrong],
        ["label", wrong, "-o", "x"],
    ):
        assert PASSWORD not in refusal(lookonce(*arguments))
    assert not list(tmp_path.iterdir())


@posix_only
def test_recording_a_stream_goes_on_through_an_outage_until_ctrl_c(rtsp, tmp_path):
    process = start_lookonce("annotate", rtsp.url, "-o", "out.mp4", "--detections", "d.jsonl", cwd=tmp_path)
    records = tmp_path / "d.partial.jsonl"
    wait_for(lambda: records.exists() and records.stat().st_size)
    rtsp.stop()
    said = process.stderr.readline()
    size = records.stat().st_size
    rtsp.start()
    wait_for(lambda: records.stat().st_size > size + 10_000)
    process.send_signal(signal.SIGINT)
    said += "".join(process.communicate())
    assert (process.returncode, "Trying again" in said, PASSWORD in said) == (0, True, False)
    times = frame_times(tmp_path / "out.mp4")
    np.testing.assert_allclose(times, [row["time"] for row in read_rows(tmp_path / "d.jsonl")], atol=1e-3)
    assert np.diff(times).max() > 0.4


def test_an_http_camera_through_the_api(photo):
    with mjpeg_camera(photo) as url, closing(detector.load().video(url)) as stream:
        results = list(itertools.islice(stream, 3))
    assert all("cat" in result.detections.labels for result in results)


def test_a_camera_that_signs_its_own_certificate(photo, tmp_path):
    certificate = tmp_path / "camera.pem"
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=camera"]
    subprocess.run(
        [program("openssl"), *request, "-keyout", certificate, "-out", certificate],
        capture_output=True,
        check=True,
    )
    with mjpeg_camera(photo, certificate=certificate) as url, closing(detector.load().video(url)) as results:
        assert "cat" in next(results).detections.labels


def test_a_camera_that_cannot_be_reached_is_reported_in_words(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as closed:
        port = closed.getsockname()[1]
    assert re.search(
        "refused|Nothing came",
        refusal(lookonce("annotate", f"http://127.0.0.1:{port}/", "-o", tmp_path / "out.mp4")),
    )


def test_a_killed_recording_holds_all_but_its_last_two_seconds(photo, tmp_path):
    with mjpeg_camera(photo, rate=5) as url:
        process = start_lookonce("annotate", url, "-o", "out.mp4", "--detections", "d.jsonl", cwd=tmp_path)
        records = tmp_path / "d.partial.jsonl"
        wait_for(lambda: records.exists() and records.read_bytes().count(b"\n") >= 12)
        kill(process)
    with av.open(tmp_path / "out.partial.mp4") as recording:
        times = [frame.time for frame in recording.decode(video=0)]
    assert times[-1] > read_rows(records)[-1]["time"] - 1


def test_a_slow_model_leaves_a_recording_no_more_than_a_second_behind(camera, tmp_path):
    def see(_):
        time.sleep(0.3)
        return []

    progress = Progress(update=lambda done, _: done == 8 and progress.stop.set())
    with Claims() as claims:
        outputs = Outputs(detections=claims.file(tmp_path / "d.jsonl"))
        summary = annotate(parse_source(0), Job((ScriptedModel(see),)), outputs, progress)
    frames = [row["frame"] for row in read_rows(tmp_path / "d.jsonl")]
    assert frames[7] > 20
    assert "were left out" in summary.warnings[0]


def test_on_macos_the_camera_waits_for_the_users_answer(camera, monkeypatch):
    answers = iter([False, True])

    def ask(_, reply):
        threading.Timer(0.1, reply, [next(answers)]).start()

    device = SimpleNamespace(requestAccessForMediaType_completionHandler_=ask)
    monkeypatch.setitem(
        sys.modules, "AVFoundation", SimpleNamespace(AVCaptureDevice=device, AVMediaTypeVideo="")
    )
    monkeypatch.setattr(cameras, "sys", SimpleNamespace(platform="darwin"))
    with pytest.raises(detector.UserError, match="System Settings"):
        next(cameras.Camera(0).frames(threading.Event()))
    with closing(cameras.Camera(0).frames(threading.Event())) as frames:
        assert next(frames).picture.size == (1280, 720)


def test_cameras_are_listed_by_an_opencv_that_cannot_list_them(monkeypatch):
    found = [SimpleNamespace(index=1, name="Desk")]
    monkeypatch.setattr(cv2, "videoio_registry", SimpleNamespace())
    monkeypatch.setattr("cv2_enumerate_cameras.enumerate_cameras", lambda _: found)
    assert parse_source("desk").index == 1


def test_a_camera_is_not_told_what_it_already_does(camera):
    camera.settings |= {cv2.CAP_PROP_FRAME_WIDTH: 1280, cv2.CAP_PROP_FRAME_HEIGHT: 720, cv2.CAP_PROP_FPS: 30}
    with closing(cameras.Camera(0).frames(threading.Event())) as frames:
        next(frames)
    assert camera.changes == 1


def test_a_program_can_exit_in_the_middle_of_a_video(photo):
    code = "import detector, sys; frames = detector.load().video(sys.argv[1]); print(next(frames).frame)"
    with mjpeg_camera(photo) as url:
        for source in (url, "sample"):
            done = subprocess.run(
                [sys.executable, "-c", code, source], capture_output=True, text=True, timeout=60
            )
            assert (done.returncode, done.stderr) == (0, "")


def test_annotating_a_camera(camera, tmp_path):
    succeeded(lookonce("annotate", 0, "-o", tmp_path / "out.mp4", "--seconds", 1, "--resolution", "640x360"))
    assert len(frame_times(tmp_path / "out.mp4")) > 1
    assert camera.open_handles == 0
