import pytest

from detector.system import failures
from detector.system.redaction import address_key, redact
from tests.helpers.support import lookonce, refusal

ADDRESSES = [
    "rtsp://admin:hunter2@10.0.0.2/live",
    "rtsp://admin:a@b/c#hunter2 d@cam/live",
    "rtsp://me@mail.example:hunter2@cam/live",
    "rtsp://:hunter2@cam",
    "http://cam/video.cgi?user=admin&PWD=hunter2&size=2",
    "rtsp://cam:554/user=admin_password=hunter2_channel=1.sdp",
    "https://hunter2@host/x",
    "https://host/v.mp4?X-Amz-Credential=hunter2&X-Amz-Signature=hunter2",
    "rtmp://host/live2/hunter2",
    "rtsps://10.0.0.1:7441/hunter2AbCdEfGh12?enableSrtp",
]
MISTYPED = [
    "bob:hunter2@host/x",
    "bob:hunter2 too@10.0.0.1",
    "hunter2@host.local:554/x",
    "cam.local/v?access_token=hunter2",
    "rtsp//bob:hunter2@host/x",
    "rtsp:/bob:hunter2@host/x",
    r"rtsp:\\bob:hunter2@host\x",
    "RTSP:bob:hunter2@host",
    "rtps://bob:hunter2@host",
    "//bob:hunter2@host",
]


@pytest.mark.parametrize("address", ADDRESSES + MISTYPED)
def test_secrets_are_masked_alone_and_in_a_sentence(address):
    assert "hunter2" not in redact(address) + address_key(address) + redact(f"It is '{address}'. Mend it.")
    assert address_key(address_key(address)) == address_key(address)


@pytest.mark.parametrize("address", MISTYPED)
def test_no_command_and_no_log_shows_a_mistyped_secret(address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for arguments in (["annotate", address], ["evaluate", address], ["bench", "-m", address], [address]):
        assert "hunter2" not in refusal(lookonce(*arguments))
    assert "hunter2" not in failures.log_file().read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "text",
    [
        "rtsp://cam:554/live?channel=1&codec=h264",
        "rtsp://cam/Streaming/Channels/101",
        r'File "C:\Users\me@work\a.py", line 3',
        "/data/key=1/icon@2x.png: No such file",
    ],
)
def test_what_holds_no_secret_is_left_alone(text):
    assert redact(text) == text


def test_streams_that_differ_only_in_their_key_stay_apart():
    assert address_key("rtmp://host/live/front") != address_key("rtmp://host/live/back")


def test_a_fault_of_ours_gets_one_line_and_its_traceback_goes_to_a_log_that_rotates(tmp_path, monkeypatch):
    def broken(*_):
        raise KeyError(ADDRESSES[0])

    monkeypatch.setenv("LOOKONCE_LOGS", str(tmp_path))
    monkeypatch.setattr("detector.models.loader.load_model", broken)
    monkeypatch.setattr(failures, "_LOG_BYTES", 100)
    for _ in range(5):
        assert str(failures.log_file()) in refusal(lookonce("bench"))
    logs = [path.read_text(encoding="utf-8") for path in tmp_path.glob("lookonce.log*")]
    assert len(logs) == 3
    assert all("in broken" in log and "admin:***@" in log for log in logs)
