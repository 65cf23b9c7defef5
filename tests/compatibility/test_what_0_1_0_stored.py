"""Files that lookonce 0.1.0 wrote: see make_fixtures.py."""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

import detector
from detector.media.sources import parse_source
from gui.preferences import Preferences, preferences_file
from gui.watch.session import source_key
from tests.helpers.support import lookonce, needs, read_table, refusal, succeeded

FOLDER_RUN = ["annotate", "shapes/images/val", "-o", "boxed", "--detections", "boxes.csv"]
FOLDER_RUN += ["--model", "own.onnx", "--conf", "0", "--regions", "regions.json"]


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("version-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "model", ["own.onnx", pytest.param("run/checkpoint.safetensors", marks=needs("torch"))]
)
def test_a_model_gives_the_boxes_that_it_gave(model):
    found = detector.load(model, float32=True, conf=0, max_boxes=5)("shapes/images/val/0.png").detections
    boxes, scores, labels, _ = zip(*json.loads(Path("expected.json").read_bytes()), strict=True)
    assert found.labels == list(labels)
    assert found.scores.tolist() == pytest.approx(scores, rel=1e-3)
    assert found.boxes[0].tolist() == pytest.approx(boxes[0], abs=0.05)


@needs("torch")
def test_a_stopped_run_goes_on_to_its_end():
    before = json.loads(Path("run/log.json").read_bytes())["rows"]
    succeeded(lookonce("train", "shapes", "-o", "run", "--resume", "--device", "cpu"))
    after = json.loads(Path("run/log.json").read_bytes())["rows"]
    assert 0 < before[-1]["step"] < after[-1]["step"] == 12
    assert after[: len(before)] == before
    assert detector.load("run").names == ("disc", "square", "triangle")


def test_settings_keep_every_sources_lines_and_lose_their_secrets():
    assert preferences_file() == Path("config/settings.json").absolute()
    preferences, complaint = Preferences.load()
    assert (preferences.conf, preferences.blur, preferences.resolution, complaint) == (
        0.4,
        ["person"],
        (640, 480),
        None,
    )
    regions = detector.load_regions("regions.json")
    assert [region.name for region in regions] == ["door", "mat"]
    assert preferences.marks_of(source_key(parse_source("rtmp://host/live/back"))) == regions
    assert preferences.marks_of(source_key(parse_source("rtmp://host/live/front"))) == regions[:1]
    assert "front" not in repr(preferences)


def test_a_folder_goes_on_where_it_stopped():
    rows = read_table(Path("boxes.csv"))
    assert "other options" in refusal(lookonce(*FOLDER_RUN, "--iou", "0.9"))
    shutil.copyfile("shapes/images/train/0.png", "shapes/images/val/new.png")
    done = succeeded(lookonce(*FOLDER_RUN))
    assert "1 annotated, 2 already finished" in done.stdout
    assert "not its weights" in done.stderr
    assert read_table(Path("boxes.csv"))[: len(rows)] == rows
    assert "2 annotated, 1 already finished" in succeeded(lookonce(*FOLDER_RUN, "--overwrite")).stdout
