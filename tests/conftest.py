import os
from importlib.util import find_spec

import pytest
from hypothesis import settings

from detector.media.sources import SAMPLE
from detector.media.video.file import VideoFile
from detector.models.loader import load_model
from tests.helpers.shapes import write_shapes
from tests.helpers.stand_in_camera import StandInCamera
from tests.helpers.stream_server import RtspCamera

# The light install has no torch, and these import it.
if not find_spec("torch"):
    collect_ignore = [
        "training",
        "detector/models/test_torch_adapters.py",
        "detector/models/test_yolo_network.py",
        "detector/ops/test_against_torchvision.py",
    ]

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["OMP_NUM_THREADS"] = "1"  # Two workers share the cores, and torch would spin on both.
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["LOOKONCE_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["LOOKONCE_LOGS"] = str(tmp_path_factory.mktemp("logs"))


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
