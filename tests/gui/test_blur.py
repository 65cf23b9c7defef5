"""With blur on, no picture that the model has not examined is shown, recorded or saved."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QInputDialog

from detector.media.sources import Video
from gui.preferences import Preferences
from gui.watch.class_list import BLUR
from tests.helpers import secret
from tests.helpers.support import ScriptedModel
from tests.helpers.window import drag, frame


@pytest.fixture
def watch(open_window, use_model, tmp_path):
    """Opens the video with a model. `window.leaks` has, for each view, whether the secret showed."""

    def watch(model, appears=0, **preferences):
        use_model(model)
        window = open_window(**{"blur": ["person"]} | preferences)
        window.leaks = []
        window.session.shown.connect(
            lambda view: window.leaks.append(secret.shows(view.panes[0].bgra[..., 2::-1]))
        )
        window.session.open(Video(secret.write_video(tmp_path / "secret.mp4", appears)))
        return window

    return watch


@pytest.mark.parametrize("blur", [[], ["person"]])
def test_a_slow_model_leaks_nothing_to_the_screen_a_recording_or_a_snapshot(
    blur, watch, until, answer, tmp_path
):
    window = watch(secret.spotter(seconds=0.15), appears=15, blur=blur)
    until(lambda: window.exports.record.isEnabled())
    answer(tmp_path / "recording.mp4")
    window.exports.record.trigger()
    until(lambda: frame(window) == secret.FRAMES - 1 and window.exports.snapshot.isEnabled())
    answer(tmp_path / "snapshot.png")
    window.exports.snapshot.trigger()
    until(lambda: (tmp_path / "snapshot.png").exists())
    window.exports.record.trigger()
    until(lambda: (tmp_path / "recording.mp4").exists())

    assert any(window.leaks) == (not blur)
    assert secret.shows(np.array(Image.open(tmp_path / "snapshot.png"))) == (not blur)
    assert any(map(secret.shows, secret.frames_of(tmp_path / "recording.mp4"))) == (not blur)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (ScriptedModel(lambda _: 1 / 0), "the picture is hidden"),
        (secret.spotter(names=("cat",)), "no class 'person'"),
    ],
)
def test_a_model_that_fails_or_lacks_the_class_hides_the_picture_and_says_why(model, reason, watch, until):
    window = watch(model)
    until(lambda: reason in window.banner.message.text())
    until(lambda: frame(window) == secret.FRAMES - 1)
    assert not any(window.leaks)
    window.sidebar.classes._show_all(True)
    assert window.preferences.blur == ["person"]


@pytest.mark.parametrize("view", ["candidates", "nms", "box"])
def test_blur_holds_while_seeing_inside(view, watch, until, monkeypatch):
    monkeypatch.setattr("detector.inside.views._DIMMING", 0)  # Or the judge would be blind to a leak.
    window = watch(secret.spotter(seconds=0.05), appears=15)
    until(lambda: window.session.job)
    window.inside.views[view].trigger()
    until(lambda: frame(window) == secret.FRAMES - 1 and window.stage.view.drawing.insides)
    drawing = window.stage.view.drawing
    assert not any([*window.leaks, secret.shows(drawing.rgb()), secret.shows(drawing.yuv(1).rgb())])
    assert secret.shows(
        replace(drawing, results=(replace(drawing.results[0], blurred=np.zeros((0, 4))),)).rgb()
    )


def test_the_review_leads_to_a_miss_and_an_area_drawn_there_is_kept(watch, until, monkeypatch):
    window = watch(secret.spotter(from_left=40 + 2 * 30), boxes=False)
    window.session.player.step(forward=False)
    window.session.player.seek(0)
    until(lambda: frame(window) == 0 and window.moments.next_check.isEnabled())
    window.moments.next_check.trigger()
    until(lambda: frame(window) == 30 and "first seen" in window.banner.message.text())

    window.session.player.seek(0)
    until(lambda: frame(window) == 0 and window.leaks[-1])
    monkeypatch.setattr(QInputDialog, "getDouble", lambda *_: (1.5, True))
    window.regions.area.trigger()
    drag(window, (0.09, 0.34), (0.27, 0.66))
    until(lambda: Preferences.load()[0].regions and not window.leaks[-1])
    window.leaks.clear()
    window.transport.play.trigger()
    until(lambda: frame(window) == secret.FRAMES - 1)
    assert not any(window.leaks)


def test_the_editor_does_not_open_while_blur_is_on(watch, qtbot, tmp_path):
    window = watch(secret.spotter())
    with qtbot.captureExceptions() as raised:
        window.labelling.this_video.trigger()
    assert "Blur is on" in str(raised[0][1])
    assert not list(tmp_path.glob("*-labels"))


def test_nor_does_an_editor_that_was_left_open_come_back(watch, qtbot, until):
    window = watch(secret.spotter(), blur=[])
    window.labelling.this_video.trigger()
    until(lambda: window.labelling.editor).watch_wanted.emit([])
    until(lambda: window.session.job)
    window.sidebar.classes.items["person"].setCheckState(BLUR, Qt.CheckState.Checked)
    with qtbot.captureExceptions() as raised:
        window.labelling.resume.trigger()
    assert "Blur is on" in str(raised[0][1])
    assert not window.labelling.editor.isVisible()
