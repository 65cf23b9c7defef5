import itertools
import signal
import subprocess
import sys

import numpy as np
import pytest

import detector
from detector.system.redaction import redact
from tests.helpers.media import frame_times, read_rows
from tests.helpers.stream_server import PASSWORD, mjpeg_camera
from tests.helpers.support import lookonce, refusal, start_lookonce, succeeded, wait_for


@pytest.mark.parametrize(
    "address",
    [
        "rtsp://admin:hunter2@10.0.0.2/live",
        "rtsp://admin:a@b/c#hunter2 d@cam/live",
        "rtsp://me@mail.example:hunter2@cam/live",
        "rtsp://:hunter2@cam",
        "http://cam/video.cgi?user=admin&PWD=hunter2&size=2",
        "rtsp://cam:554/user=admin_password=hunter2_channel=1.sdp",
        "There is no model rtsp:/admin:hunter2@cam/live.",
    ],
)
def test_passwords_are_masked(address):
    assert "hunter2" not in redact(address)


def test_an_address_without_a_password_is_left_alone():
    assert redact("rtsp://cam:554/live?channel=1") == "rtsp://cam:554/live?channel=1"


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
    with mjpeg_camera(photo) as url:
        results = list(itertools.islice(detector.load().video(url), 3))
    assert all("cat" in result.detections.labels for result in results)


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
