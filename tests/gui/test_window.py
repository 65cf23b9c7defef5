import os
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PyQt6.QtCore import QMimeData, QPointF, QSize, Qt, QUrl
from PyQt6.QtGui import QDesktopServices, QDropEvent
from PyQt6.QtWidgets import QApplication, QInputDialog, QLabel

from detector.datasets.reader import read_for_scoring
from detector.drawing.palette import MODELS
from detector.media.photos import read_header
from detector.media.sources import SAMPLE, Video, parse_source
from detector.tracking.regions import Region
from gui.help import Manual
from gui.preferences import Preferences, preferences_file
from gui.watch.class_list import BLUR, COUNT, NAME
from tests.helpers import secret
from tests.helpers.media import frame_times, streams
from tests.helpers.stream_server import PASSWORD, mjpeg_camera
from tests.helpers.support import ScriptedModel, needs
from tests.helpers.window import LEFT, PLAIN, frame, is_examined, labels


def test_a_newcomer_without_a_camera_sees_boxes_on_the_sample(open_window, until, monkeypatch):
    monkeypatch.setattr("gui.window.list_cameras", list)
    window = open_window()
    until(lambda: "No camera" in window.welcome.hint.text())
    window.welcome.sample.click()
    until(lambda: "person" in labels(window) and "FPS" in window.status.rate.text())
    until(lambda: window.sidebar.classes.items["cat"].text(COUNT) == "1")
    until(lambda: "network" in window.status.stages.text() and "frame age" in window.status.ages.text())


def test_the_picture_on_screen_has_the_right_colours(paused, photo):
    (pane,) = paused.stage.view.panes
    height, width = pane.bgra.shape[:2]
    shown = paused.stage.grab().toImage().pixelColor(pane.left + width // 4, pane.top + height * 4 // 5)
    assert shown.getRgb()[:3] == pytest.approx(tuple(photo[432, 240]), abs=25)


def test_keys_step_and_seek_and_controls_act_on_a_paused_frame(paused, until, qtbot):
    for key, modifier, index in ((Qt.Key.Key_Right, PLAIN, 1), (Qt.Key.Key_Left, PLAIN, 0)):
        qtbot.keyClick(paused, key, modifier)
        until(lambda index=index: frame(paused) == index and is_examined(paused))
    inference, before = paused.stage.view.inference, len(labels(paused))
    paused.sidebar.conf.slider.setValue(1)
    until(lambda: len(labels(paused)) > before)
    paused.sidebar.classes.items["cat"].setCheckState(NAME, Qt.CheckState.Unchecked)
    until(lambda: "cat" not in labels(paused))
    assert paused.stage.view.inference is inference
    paused.sidebar.classes.items["cat"].setCheckState(BLUR, Qt.CheckState.Checked)
    until(lambda: len(paused.stage.view.results[0].blurred))
    paused.transport.position.setValue(4000)
    until(lambda: frame(paused) == 120)


def test_settings_are_remembered(open_window, paused):
    paused.sidebar.conf.slider.setValue(60)
    paused.sidebar.track.click()
    paused.set_theme("dark")
    paused.close()
    again = open_window()
    assert (again.sidebar.conf.slider.value(), again.sidebar.track.isChecked()) == (60, True)
    assert (again.preferences.theme, again.preferences.recent) == ("dark", [str(SAMPLE)])


def test_a_bad_file_or_model_shows_its_error_as_text_and_the_window_stays_usable(
    open_window, until, tmp_path, photo
):
    bad = tmp_path / ("&lt;bad.mp4" if os.name == "nt" else "<b>bad.mp4")
    bad.write_text("no video")
    window = open_window(Video(bad), models=["missing.onnx"])
    until(lambda: window.banner.isVisible() and window.session.job)
    assert all(
        each.textFormat() == Qt.TextFormat.PlainText
        for each in window.findChildren(QLabel)
        if each.text() and each.isVisible()
    )
    Image.fromarray(photo).save(tmp_path / "good.png")
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(tmp_path / "good.png"))])
    window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, LEFT, PLAIN))
    until(lambda: "cat" in labels(window))
    assert not window.banner.isVisible()


def test_a_camera_is_chosen_by_name_and_freed_at_the_close(open_window, until, camera):
    window = open_window()
    window.sources.cameras.aboutToShow.emit()
    entry = window.sources.cameras.actions()[0]
    assert entry.text() == "Desk <b>cam</b> && mic"
    entry.trigger()
    until(lambda: labels(window))
    window.sources.resolutions.actions()[0].trigger()
    until(lambda: window.stage.view and window.stage.view.feed_frame.frame.picture.size == (640, 480))
    window.close()
    assert camera.open_handles == 0


@pytest.mark.parametrize("milliseconds", [0, 20, 150])
def test_closing_at_any_moment(open_window, qtbot, camera, milliseconds):
    window = open_window(parse_source(0))
    qtbot.wait(milliseconds)
    window.close()
    assert camera.open_handles == 0


def test_a_password_reaches_neither_the_title_nor_the_settings(open_window, until, photo):
    with mjpeg_camera(photo) as url:
        window = open_window(parse_source(url))
        until(lambda: labels(window))
        window.close()
    assert "127.0.0.1" in window.windowTitle()
    assert PASSWORD not in window.windowTitle() + preferences_file().read_text(encoding="utf-8")


def test_snapshot_export_and_data_set(paused, until, answer, tmp_path, monkeypatch):
    monkeypatch.setattr(QInputDialog, "getItem", lambda *_, **__: ("COCO", True))
    exports = paused.exports
    for command, name in (
        (exports.snapshot, "s.png"),
        (exports.copy, "c.mp4"),
        (exports.detections, "d.csv"),
        (exports.dataset, "data"),
    ):
        path = answer(tmp_path / name)
        command.trigger()
        until(lambda path=path: path.exists() and not paused.tasks.running)
    assert read_header(tmp_path / "s.png")[0] == (960, 540)
    assert len(frame_times(tmp_path / "c.mp4")) == 240
    assert read_for_scoring(tmp_path / "data").format == "COCO"


def test_a_cancelled_export_is_named_as_partial(paused, until, answer, tmp_path):
    answer(tmp_path / "c.mp4")
    paused.exports.copy.trigger()
    paused.tasks.running[-1].stop()
    until(lambda: "c.partial.mp4" in paused.banner.message.text())
    assert len(frame_times(tmp_path / "c.partial.mp4")) < 240
    assert not (tmp_path / "c.mp4").exists()


def test_a_recording_lasts_as_long_as_it_ran_through_a_change_of_source_and_a_close(
    paused, until, answer, tmp_path, qtbot, camera, photo
):
    path = answer(tmp_path / "r.mp4")
    paused.exports.record.trigger()
    began = time.monotonic()
    qtbot.wait(500)
    camera.pixels = 255 - photo
    paused.session.open(parse_source(0))
    until(lambda: (frame(paused) or 0) > 10)
    lasted = time.monotonic() - began
    paused.close()
    assert lasted - 0.1 <= float(streams(path, "video")[0]["duration"]) <= time.monotonic() - began + 0.1
    recorded = secret.frames_of(path)
    assert recorded[0].mean() == pytest.approx(photo.mean(), abs=8)
    assert recorded[-1].mean() == pytest.approx(255 - photo.mean(), abs=8) != recorded[0].mean()


def test_a_model_added_to_a_recording_does_not_shrink_its_picture(paused, until, answer, tmp_path, photo):
    path = answer(tmp_path / "r.mp4")
    paused.exports.record.trigger()
    paused.picker.load(["nano", "nano-float"])
    until(lambda: labels(paused, 1))
    paused.close()
    last = secret.frames_of(path)[-1].astype(int)
    assert np.median(np.abs(last - photo)) < 4
    assert np.abs(last[-4, 1] - MODELS[0]).max() < 40


def test_two_models_are_compared_searched_exported_and_reported(paused, until, answer, tmp_path, monkeypatch):
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda _: True)
    paused.picker.load(["nano", "nano-float"])
    until(
        lambda: (
            labels(paused, 1)
            and "agreement" in paused.status.agreement.text()
            and paused.transport.disagreement.isEnabled()
        )
    )
    assert len(paused.stage.view.panes) == 2
    paused.transport.disagreement.trigger()
    until(lambda: frame(paused))
    for command, name in ((paused.exports.copy, "c.mp4"), (paused.comparing.video_report, "r.html")):
        path = answer(tmp_path / name)
        command.trigger()
        until(path.exists)
    assert streams(tmp_path / "c.mp4", "video")[0]["width"] == 1920
    paused.sidebar.overlay.click()
    until(lambda: len(paused.stage.view.panes) == 1)


def test_the_iou_slider_is_off_for_a_model_without_nms(paused, until, use_model):
    use_model(ScriptedModel(lambda _: [[0, 0, 9, 9, 0.9, 1]], uses_nms=False))
    paused.picker.load(["other"])
    until(lambda: labels(paused) == ["dog"])
    assert not paused.sidebar.iou.isEnabled()


@needs("torch")
def test_training_is_watched_stopped_and_its_model_shown_beside_nano(paused, until, shapes, tmp_path):
    dialog = paused.training
    paused.show_training()
    dialog.data.setText(str(shutil.copytree(shapes, tmp_path / "my shapes")))
    dialog.folder.setText(str(tmp_path / "run"))
    dialog.start.click()
    until(lambda: dialog.losses.series)
    assert not dialog.grab().isNull()
    dialog.stop.click()
    until(dialog.compare.isEnabled)
    dialog.start.click()
    assert dialog.start.text() == "Resume"
    dialog.stop.click()
    until(dialog.compare.isEnabled)
    dialog.compare.click()
    until(lambda: paused.stage.view.captions == ["nano", "run/model.partial.onnx"])
    assert "disc" in paused.sidebar.classes.items


def test_help_opens_the_manual_and_the_log_and_copies_versions(paused, until, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url) or True)
    paused.help.manual.trigger()
    page = paused.findChild(Manual).page
    page.anchorClicked.emit(QUrl("docs/window.md"))
    assert "What the figures mean" in page.toPlainText()

    paused.tasks.start("Failing", lambda _: 1 / 0, print)
    until(lambda: "ZeroDivisionError" in paused.banner.message.text())
    paused.help.log.trigger()
    assert "1 / 0" in Path(opened[0].toLocalFile()).read_text(encoding="utf-8")

    paused.help.details.trigger()
    assert all(
        word in QApplication.clipboard().text() for word in ("lookonce 0.", "cores", "PyQt6", "nano on")
    )
    assert QSize(256, 256) in paused.windowIcon().availableSizes()


def test_lines_and_settings_are_saved_as_they_change_and_two_windows_keep_each_others(
    open_window, paused, until, photo, tmp_path
):
    Image.fromarray(photo).save(tmp_path / "a.png")
    other = open_window(parse_source(tmp_path / "a.png"), conf=0.9)
    paused.session.set_marks((Region("door", ((0, 0), (1, 1))),))
    paused.sidebar.iou.slider.setValue(70)
    other.session.set_marks((Region("gate", ((0, 1), (1, 0))),))
    until(lambda: len(Preferences.load()[0].regions) == 2 and Preferences.load()[0].iou == 0.7)
    assert Preferences.load()[0].conf == 0.25
