import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QInputDialog

from detector.datasets.discovery import find_splits
from detector.editing.opening import open_document
from detector.editing.photo import corners_of
from detector.errors import UserError
from detector.media.sources import Video
from detector.ops.boxes import iou
from detector.system import child
from detector.system.progress import Progress
from tests.helpers.editor import at, click, drag, gadget_box, press, type_class, write_gadget_video
from tests.helpers.support import ROOT, ScriptedModel, kill, needs
from tests.helpers.window import LEFT, labels


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "photos").mkdir()
    for number in range(3):
        Image.new("RGB", (400, 300), (100 * number, 90, 90)).save(tmp_path / "photos" / f"{number}.png")
    return tmp_path / "photos"


@pytest.fixture
def edit(open_window, until, answer):
    def edit(source):
        window = open_window(Video(source) if source.is_file() else None)
        answer(source)
        (window.labelling.this_video if source.is_file() else window.labelling.folder).trigger()
        until(lambda: window.labelling.editor and window.labelling.editor.assistants.all)
        editor = window.labelling.editor
        until(editor.isActiveWindow)
        editor.main_window = window
        return editor

    return edit


def saved(editor):
    """What another program would read now."""
    dataset = find_splits(editor.document.folder)["all"]()
    return [
        [
            (dataset.names[class_id], *np.round(box, -1).tolist())
            for box, class_id in zip(s.boxes, s.class_ids, strict=True)
        ]
        for s in dataset.samples
    ]


def test_boxes_are_drawn_moved_resized_reclassed_deleted_and_brought_back(edit, photos, monkeypatch):
    editor = edit(photos)
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("bolt", True))
    drag(editor, 150, 150, 50, 50)
    assert saved(editor) == [[("bolt", 50, 50, 150, 150)]]
    drag(editor, 100, 100, 0, 120)
    assert saved(editor) == [[("bolt", 0, 70, 100, 170)]]
    drag(editor, 100, 120, 200, 130)
    press(editor, "Esc")
    drag(editor, 20, 100, 60, 140)
    type_class(editor, "<b>nut 2")
    assert saved(editor) == [[("bolt", 0, 70, 200, 170), ("<b>nut 2", 20, 100, 60, 140)]]

    click(editor, 150, 100)
    press(editor, "2", "S", "Del", "D", "Space")
    assert saved(editor) == [[("<b>nut 2", 0, 70, 200, 170)], []]
    press(editor, "Ctrl+Z", "Ctrl+Z", "Ctrl+Z", "Ctrl+Y")
    assert editor.bench.row == 0
    assert saved(editor) == [[("<b>nut 2", 0, 70, 200, 170), ("<b>nut 2", 20, 100, 60, 140)]]
    press(editor, "U")
    assert saved(editor) == []


def test_a_box_drawn_zoomed_and_panned_lands_on_the_photos_own_pixels(edit, photos):
    editor = edit(photos)
    type_class(editor, "dot")
    before = at(editor, 200, 150)
    press(editor, "+", "+", "+")
    drag(editor, 200, 150, 180, 140, Qt.MouseButton.RightButton)
    assert (at(editor, 220, 160) - before).manhattanLength() <= 2
    drag(editor, 210, 150, 216, 158)
    np.testing.assert_allclose(corners_of(editor.bench.photo.boxes), [[210, 150, 216, 158]], atol=0.2)


def test_a_photo_that_cannot_be_read_says_so_and_the_rest_go_on(edit, photos):
    (photos / "0.png").write_bytes(b"not a picture")
    editor = edit(photos)
    assert "is not an image" in editor.bench.complaint
    press(editor, "Space", "Space")
    assert [photo.status for photo in editor.document.photos] == ["unlabelled", "checked", "unlabelled"]


def test_a_change_that_cannot_be_saved_is_kept_and_holds_up_the_close(edit, photos, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    editor = edit(photos)
    with monkeypatch.context() as patch:
        patch.setattr("detector.editing.store.write_bytes", full_disk)
        with pytest.raises(UserError, match="No space left"):
            editor.bench.add((10, 10, 60, 60), "dot")
        assert not editor.close()
    assert editor.close()
    assert saved(editor) == [[("dot", 10, 10, 60, 60)]]


def test_errors_are_listed_worst_first_filtered_and_mended(edit, photos, use_model, until):
    use_model(ScriptedModel(lambda _: [[10, 10, 60, 60, 0.9, 0]]))
    editor = edit(photos)
    type_class(editor, "person")
    for boxes in ([(10, 10, 60, 60)], [], [(100, 100, 150, 150)]):
        for box in boxes:
            drag(editor, *box)
        press(editor, "Space")
    editor.picker.load(["a", "b"])
    until(lambda: len(editor.assistants.all) == 2)
    press(editor, "E")
    until(lambda: editor.bench.order == [2, 1])
    assert editor.canvases[1].isVisible()
    assert [each.caption for each in editor.canvases[0].findings] == ["person: false alarm", "person: missed"]
    editor.panel.error_kind.setCurrentText("Missed")
    assert editor.bench.order == [2]
    click(editor, 30, 30, twice=True)
    assert [each.kind for each in editor.canvases[1].findings] == ["hit", "missed"]
    assert saved(editor)[2] == [("person", 100, 100, 150, 150), ("person", 10, 10, 60, 60)]


_EDIT_FOR_EVER = """
import sys
from pathlib import Path
from gui.launch import prepare_for_qt
prepare_for_qt()
from PyQt6.QtWidgets import QApplication
from detector.editing.opening import open_document
from detector.system.progress import Progress
from gui.label.editor import Editor
from gui.preferences import Preferences
sys.path.append(sys.argv[2])
from tests.helpers.editor import drag

app = QApplication([])
editor = Editor(open_document(Path(sys.argv[1]), None, Progress()), Preferences(), "cpu", [])
editor.show()
editor.bench.choose_class("dot")
for number in range(1, 300):
    editor.bench.select(None)
    x, y = number % 19 * 20, number // 19 * 18
    drag(editor, x + 1, y + 1, x + 9, y + 9)
    print(number, flush=True)
"""


def test_a_kill_in_the_middle_of_editing_loses_no_finished_box(photos):
    process = subprocess.Popen(
        [sys.executable, "-c", _EDIT_FOR_EVER, photos, ROOT], stdout=subprocess.PIPE, env=child.environment()
    )
    finished = [int(process.stdout.readline()) for _ in range(25)][-1]
    kill(process)
    with closing(open_document(photos, None, Progress())) as document:
        assert len(document.photos[0].boxes) >= finished


@needs("torch")
def test_the_whole_loop_from_a_video_to_a_detector_beside_nano(edit, until, qtbot, tmp_path):
    editor = edit(write_gadget_video(tmp_path / "gadget.mp4"))
    bench, training = editor.bench, editor.training

    def fit(photo=None):
        photo = photo or bench.photo
        return iou(corners_of(photo.boxes), np.array([gadget_box(photo.video_time.time)])).max(initial=0)

    def train():
        press(editor, "Ctrl+T")
        # A number of steps, which unlike the dialog's minutes is the same work on every machine.
        training.length_options = lambda: ["--epochs", "70", "--size", "160"]
        run = Path(training.folder.text())
        qtbot.mouseClick(training.start, LEFT)
        until(
            lambda: (
                editor.assistants.all[0].model.info.name == f"{run.name}/model.onnx"
                and not editor.tasks.running
            )
        )
        training.hide()
        editor.activateWindow()
        until(editor.isActiveWindow)

    type_class(editor, "gadget")
    drag(editor, *gadget_box(0))
    for _ in range(7):
        press(editor, "Space")
        until(lambda: not editor.tasks.running)
        assert bench.photo.status == "model-labelled"
        if fit() < 0.85:
            press(editor, "X")
            drag(editor, *gadget_box(bench.photo.video_time.time))
    press(editor, "Space")
    until(lambda: not editor.tasks.running)

    train()
    waiting = [editor.document.photos[row] for row in bench.order[:-8]]
    assert {photo.status for photo in waiting} == {"model-labelled"}
    assert [photo.certainty for photo in waiting] == sorted(photo.certainty for photo in waiting)
    for _ in range(6):
        if fit() < 0.7 or len(bench.photo.boxes) > 1:
            press(editor, "X")
            drag(editor, *gadget_box(bench.photo.video_time.time))
        press(editor, "Space")
    assert len(saved(editor)) == 14

    train()
    assert np.median([fit(photo) for photo in editor.document.photos if not photo.checked]) > 0.6
    window = editor.main_window
    press(editor, "Ctrl+M")
    until(lambda: "gadget" in labels(window, model=1))
    assert (window.isVisible(), editor.isVisible()) == (True, False)
    assert window.stage.view.captions == ["nano", "gadget-labels-run-2/model.onnx"]
    assert window.picker.boxes[0].findText("gadget-labels-run/model.onnx") >= 0
