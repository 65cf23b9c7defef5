"""Files as version 1 wrote them. Later versions must go on opening these."""

import json

import pytest

from detector.errors import UserError
from detector.ops.decode import HeadSpec
from detector.tracking.regions import Region, load_regions
from gui.preferences import Preferences, preferences_file

HEAD = {
    "version": 1,
    "names": ["a"],
    "size": 320,
    "strides": [32],
    "anchors": [[[30, 60]]],
    "centre_range": 1,
}
REGION = {"name": "door", "points": [[0.5, 0], [0.5, 1]]}


def test_a_models_description():
    assert HeadSpec.from_json(json.dumps(HEAD)) == HeadSpec(("a",), 320, (32,), (((30, 60),),), 1)
    with pytest.raises(UserError, match="newer lookonce"):
        HeadSpec.from_json(json.dumps(HEAD | {"version": 999}))


def test_regions(tmp_path):
    (tmp_path / "r.json").write_text(json.dumps({"version": 1, "regions": [REGION]}), encoding="utf-8-sig")
    assert load_regions(tmp_path / "r.json") == (Region("door", ((0.5, 0), (0.5, 1))),)


def store_settings(text):
    preferences_file().parent.mkdir()
    preferences_file().write_text(text)


def test_settings():
    store_settings(
        json.dumps({"version": 1, "conf": 0.4, "resolution": [640, 480], "regions": {"a.mp4": [REGION]}})
    )
    preferences, complaint = Preferences.load()
    assert (preferences.settings.conf, preferences.resolution, complaint) == (0.4, (640, 480), None)
    assert preferences.marks_of("a.mp4")[0].name == "door"


@pytest.mark.parametrize("text", ["{", "[]", '{"version": 1, "conf": "high"}', '{"version": 999}'])
def test_unreadable_settings_are_set_aside_and_not_lost(text):
    store_settings(text)
    preferences, complaint = Preferences.load()
    assert preferences == Preferences()
    assert "settings.unread" in complaint
    assert preferences_file().with_suffix(".unread").read_text(encoding="utf-8") == text
