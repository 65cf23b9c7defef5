"""The views of a model's inside, used with the keys and the mouse."""

import numpy as np
import onnxruntime
import pytest
from PIL import Image
from PyQt6.QtCore import Qt

import detector
from detector.media.sources import Photo, parse_source
from detector.models.catalogue import NANO_ONNX
from tests.helpers import secret
from tests.helpers.inside import figures, worked_out
from tests.helpers.support import ScriptedModel
from tests.helpers.window import click, frame, is_examined, labels, press


def shown(window, view=None):
    """The first model's inside, once the window shows what was last asked for."""
    on_show = window.stage.view
    if on_show and on_show.choices == window.session.engine.choices and on_show.drawing.insides:
        inside = on_show.drawing.insides[0]
        return inside if view in (None, inside.inspection.view) else None
    return None


def test_a_clicked_box_shows_the_networks_own_numbers_and_ends_at_the_final_box(
    open_window, until, photo, tmp_path
):
    pixels = np.array(Image.fromarray(photo).resize((512, 288)))  # So that the oracle needs no letterbox.
    Image.fromarray(pixels).save(tmp_path / "a.png")
    window = open_window(Photo(tmp_path / "a.png"), models=["nano-float"])
    until(lambda: labels(window))
    final = detector.load("nano-float")(pixels).detections
    levels = onnxruntime.InferenceSession(NANO_ONNX).run(None, {"pixels": pixels[None]})
    press(window, "1")

    assert len(final) >= 3
    for box in final:
        until(lambda: shown(window))
        click(window, (np.array(box.box[2:]) - 6) / (512, 288))  # The table's middle is inside the cup's box.
        lines = until(lambda: shown(window, "box")).explanation
        numbers = figures(lines)
        column, row, stride = map(int, numbers["cell"])
        raw = levels[(8, 16, 32).index(stride)][0, row, column, 0]
        best = np.argsort(-raw[5:])[:3]
        assert numbers["tx ty tw th"] == pytest.approx(raw[:4], abs=1e-3)
        assert numbers["objectness"][0] == pytest.approx(raw[4], abs=1e-3)
        assert [numbers[final.names[each]][1] for each in best] == pytest.approx(raw[5 + best], abs=1e-3)
        assert numbers[box.label][-1] == pytest.approx(box.score, abs=1e-3)
        assert worked_out(lines, (512, 288)) == pytest.approx(box.box, abs=0.3)
        assert np.array(numbers["final box"])[[0, 2, 1, 3]] == pytest.approx(box.box, abs=0.06)


def test_sliders_move_boxes_across_nms_and_it_is_stepped_without_running_the_network(paused, until):
    assert paused.stage.view.inference.candidates[0].output is None
    press(paused, "3")
    usual, inference = until(lambda: shown(paused, "nms")).trace, paused.stage.view.inference
    assert (usual.removed_by >= 0).sum() == len(usual.candidates) - len(labels(paused)) > 0
    paused.sidebar.iou.slider.setValue(100)
    assert len(until(lambda: shown(paused)).trace.final) == len(usual.candidates)

    paused.sidebar.iou.slider.setValue(45)
    pictures = []
    for key, step in ((".", 0), (".", 1), (".", 2), (",", 1)):
        press(paused, key)
        assert until(lambda: shown(paused)).inspection.step == step
        pictures.append(paused.stage.view.panes[0].bgra.tobytes())
    assert pictures[0] != pictures[1] == pictures[3] != pictures[2]
    assert paused.stage.view.inference is inference

    press(paused, Qt.Key.Key_Space)
    until(lambda: frame(paused) > 5 and shown(paused) and shown(paused).inspection.step is None)
    assert is_examined(paused)
    press(paused, "3")
    until(lambda: paused.stage.view.inference and not paused.stage.view.inference.candidates[0].output)


def test_each_view_is_in_a_snapshot_and_a_recording(paused, until, answer, tmp_path, photo):
    snapshots = [photo]
    for key in "1234":
        press(paused, key)
        until(lambda: shown(paused))
        path = answer(tmp_path / f"{key}.png")
        paused.exports.snapshot.trigger()
        until(path.exists)
        snapshots.append(np.array(Image.open(path)))
    assert len({each.tobytes() for each in snapshots}) == 5
    answer(tmp_path / "r.mp4")
    paused.exports.record.trigger()
    paused.close()
    recorded = secret.frames_of(tmp_path / "r.mp4")[-1].astype(int)
    assert np.argmin([np.abs(recorded - each).mean() for each in snapshots]) == 4


def test_the_grid_shows_one_level_or_one_class(paused, until):
    press(paused, "1")
    until(lambda: shown(paused, "grid"))
    press(paused, "g")
    assert until(lambda: shown(paused)).inspection.stride == 8
    choice = paused.sidebar.inside.label
    choice.setCurrentIndex(choice.findText("cat"))
    assert until(lambda: shown(paused)).inspection.label == "cat"


def test_a_model_that_gives_finished_boxes_gets_the_views_that_need_no_more(paused, until, use_model):
    press(paused, "1")
    use_model(ScriptedModel(lambda _: [[10, 20, 90, 80, 0.9, 1]], uses_nms=False))
    paused.picker.load(["other"])
    until(lambda: labels(paused) == ["dog"] and shown(paused, "candidates"))
    assert [view for view, each in paused.inside.views.items() if each.isEnabled()] == ["candidates", "box"]
    click(paused, (0.5, 0.5))
    assert figures(until(lambda: shown(paused, "box")).explanation)["final box"] == [10, 90, 20, 80]


def test_a_camera_is_paused_to_step_through_nms(open_window, until, camera):
    window = open_window(parse_source(0))
    until(lambda: labels(window))
    press(window, ".")
    until(lambda: shown(window, "nms") and window.status.rate.text() == "Paused")
    taken = len(camera.exposed_at)
    until(lambda: len(camera.exposed_at) > taken + 10)
    assert frame(window) < taken
    press(window, Qt.Key.Key_Space)
    until(lambda: frame(window) > taken + 10)
