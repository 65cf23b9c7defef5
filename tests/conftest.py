import os

import pytest
from hypothesis import settings

from detector.media.sources import SAMPLE
from detector.media.video.file import VideoFile
from detector.models.loader import load_model
from tests.helpers.shapes import write_shapes
from tests.helpers.stand_in_camera import StandInCamera
from tests.helpers.stream_server import RtspCamera

os.environ["QT_QPA_PLATFORM"] = "offscreen"
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["LOOKONCE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def private_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("LOOKONCE_CONFIG", str(tmp_path / "config"))


@pytest.fixture(scope="session")
def nano():
    return load_model()


@pytest.fixture(scope="session")
def photo():
    """The sample's first frame: a person, a cat and a cup."""
    with VideoFile(SAMPLE) as video:
        pixels = next(video.frames()).picture.rgb()
    pixels.flags.writeable = False
    return pixels


@pytest.fixture(scope="session")
def shapes(tmp_path_factory):
    return write_shapes(tmp_path_factory.mktemp("shapes"), train=24, val=6)


@pytest.fixture
def camera(photo, monkeypatch):
    return StandInCamera(photo).install(monkeypatch.setattr)


@pytest.fixture
def rtsp(tmp_path_factory):
    server = RtspCamera(tmp_path_factory.mktemp("rtsp"))
    try:
        server.start()
        yield server
    finally:
        server.stop()
