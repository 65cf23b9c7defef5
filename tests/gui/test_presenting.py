"""Presenting, mirroring, looping, folders, and the small things that keep the window steady."""

import numpy as np
import pytest
from PIL import Image
from PyQt6.QtCore import QPoint, QPointF, Qt
from PyQt6.QtGui import QWheelEvent
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QSlider

from detector.media.sources import Folder, Video, parse_source
from detector.tracking.regions import BlurArea, Region
from gui.preferences import Preferences
from tests.helpers import secret
from tests.helpers.support import ScriptedModel
from tests.helpers.window import PLAIN, click, frame, labels, press


def test_presenting_shows_only_the_picture_and_its_controls_fade(paused, until):
    presenting = paused.presenting
    press(paused, "f")
    until(lambda: paused.isFullScreen() and paused.stage.size() == paused.size())
    until(lambda: paused.stage.view.choices.large_labels and presenting.rate.isVisible())
    QTest.mouseMove(paused.stage, QPoint(20, 20))  # The controls stay for as long as the mouse is on them.
    until(presenting.controls.isHidden)
    QTest.mouseMove(paused.stage, QPoint(30, 30))
    until(presenting.controls.isVisible)
    presenting.controls.findChild(QSlider).setValue(60)
    assert paused.session.job.settings.conf == 0.6
    press(paused, "2")
    assert paused.inside.inspection.view == "candidates"

    press(paused, Qt.Key.Key_Escape)
    assert not paused.isFullScreen()
    assert paused.sidebar.isVisible() and paused.transport.isVisible() and not presenting.controls.isVisible()


def test_a_mirrored_camera_keeps_its_labels_readable_and_its_lines_true(
    open_window, until, camera, use_model
):
    use_model(ScriptedModel(lambda _: [[100, 200, 400, 500, 0.9, 0]]))
    window = open_window(parse_source(0))
    until(lambda: labels(window))
    plain = window.stage.view.drawing.rgb().astype(int)
    press(window, "m")
    mirrored = until(lambda: window.stage.view.drawing.mirrored and window.stage.view.drawing).rgb()
    width = plain.shape[1]
    assert np.abs(mirrored[200:, ::-1] - plain[200:]).max() == 0
    assert np.array_equal(mirrored[184:200, width - 400 : width - 340], plain[184:200, 100:160])

    window.regions.line.trigger()
    click(window, (0.2, 0.1), (0.3, 0.9))
    np.testing.assert_allclose(window.session.regions[0].points, [(0.8, 0.1), (0.7, 0.9)], atol=0.005)


def test_a_video_loops_and_is_never_mirrored(open_window, until, use_model, tmp_path):
    use_model(secret.spotter())
    window, shown = open_window(loop=True, mirror=True), []
    window.session.shown.connect(shown.append)
    window.session.open(Video(secret.write_video(tmp_path / "a.mp4", rate=80)))
    until(lambda: len({view.feed_frame.segment for view in shown}) > 2)
    assert not any(view.drawing.mirrored for view in shown)
    window.transport.loop.trigger()
    until(lambda: window.session.is_paused and frame(window) == secret.FRAMES - 1)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "photos").mkdir()
    for name, width in (("IMG10.png", 100), ("img9.png", 90), ("img1.png", 10)):
        Image.new("RGB", (width, 50)).save(tmp_path / "photos" / name)
    (tmp_path / "photos" / "img2.jpg").write_text("broken")
    return Folder(tmp_path / "photos")


def width_shown(window):
    return window.session.view and window.session.view.drawing.picture.size[0]


def test_a_folder_is_stepped_through_in_its_natural_order_past_a_broken_photo(open_window, until, folder):
    window = open_window(folder)
    until(lambda: width_shown(window) == 10)
    press(window, Qt.Key.Key_Right)
    until(lambda: "img2.jpg is not an image" in window.banner.message.text())
    for key, width in ((Qt.Key.Key_Right, 90), (Qt.Key.Key_PageDown, 100), (Qt.Key.Key_Left, 90)):
        press(window, key)
        until(lambda width=width: width_shown(window) == width)
    assert (window.album.place.text(), window.banner.isVisible()) == ("3 of 4", False)
    assert window.preferences.recent == [str(folder.path.resolve())]


def test_in_a_folder_a_zone_is_for_all_photos_and_an_area_to_blur_for_one(open_window, until, folder):
    window = open_window(folder)
    session, zone = window.session, Region("zone", ((0, 0), (1, 0), (1, 1)))
    area = BlurArea(((0, 0.1, 0.1, 0.5, 0.5),))
    until(lambda: width_shown(window))
    session.add_mark(zone, session.source)
    session.add_mark(area, session.source)
    window.album.previous.trigger()
    assert session.marks == (zone,)
    session.set_marks(())
    window.album.next.trigger()
    assert session.marks == (area,)


def test_a_newcomer_sees_a_model_and_two_sliders_and_the_wheel_changes_neither(paused):
    sidebar = paused.sidebar
    assert [each for each in sidebar.findChildren(QSlider) if each.isVisible()] == [
        sidebar.conf.slider,
        sidebar.iou.slider,
    ]
    assert not any(each.isVisible() for each in (sidebar.classes, sidebar.track, paused.picker.boxes[1]))
    for widget in (sidebar.conf.slider, paused.picker.boxes[0]):
        down = QPoint(0, -120)
        no_button, no_phase = Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
        QApplication.sendEvent(
            widget, QWheelEvent(QPointF(5, 5), QPointF(5, 5), down, down, no_button, PLAIN, no_phase, False)
        )
    assert (sidebar.conf.slider.value(), paused.picker.boxes[0].currentText()) == (25, "nano")


def test_the_class_list_has_room_on_a_laptop_and_stays_open(paused, until):
    paused.resize(1366, 700)
    paused.sidebar.sections["options"].heading.click()
    paused.sidebar.sections["classes"].heading.click()
    until(lambda: paused.sidebar.classes.visibleRegion().boundingRect().height() > 8 * 24)
    until(lambda: Preferences.load()[0].section == "classes")


def test_an_error_does_not_move_the_picture_and_goes_once_the_user_moves_on(paused, until, qtbot):
    place = paused.stage.geometry()
    paused.banner.show_error("Something is wrong. " * 20)
    paused.banner.timer.start(0)
    until(lambda: not paused.banner.timer.isActive())
    assert paused.banner.isVisible() and paused.stage.geometry() == place
    press(paused, "]")
    assert not paused.banner.isVisible()
