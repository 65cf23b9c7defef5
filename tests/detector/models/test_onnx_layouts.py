"""A model's input and output are checked when it loads. These stand-ins have real exports' shapes."""

import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import detector
from detector.models.catalogue import NANO_ONNX
from detector.models.loader import load_model
from detector.system.cache import add_entry, find_entry
from detector.system.files import write_text

CELLS = 20**2 + 10**2 + 5**2
ULTRALYTICS = {"task": "detect", "imgsz": "[160, 160]"}
DETR = ULTRALYTICS | {"description": "Ultralytics rtdetr-l model"}
CENTRED, CORNERS, FRACTIONS = [80, 80, 40, 60], [60, 50, 100, 110], [0.5, 0.5, 0.25, 0.375]


def stand_in(
    path,
    rows,
    first,
    classes=2,
    metadata=ULTRALYTICS,
    columns=False,
    shape=(1, 3, 160, 160),
    kind=TensorProto.FLOAT,
):
    """It always finds one object, whose row is `first`."""
    output = np.zeros((shape[0], rows, len(first)), np.float32)
    output[0, 0] = first
    output = output.transpose(0, 2, 1).copy() if columns else output
    node = helper.make_node("Constant", [], ["output0"], value=numpy_helper.from_array(output))
    graph = helper.make_graph(
        [node],
        "stand-in",
        [helper.make_tensor_value_info("images", kind, shape)],
        [helper.make_tensor_value_info("output0", TensorProto.FLOAT, output.shape)],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    names = dict(enumerate(["bus", "van", "car"][-classes:]))
    helper.set_model_props(model, {"stride": "32", "names": str(names)} | metadata)
    onnx.save(model, path)
    return path


FITTING = {
    "YOLOv8": {"rows": CELLS, "first": [*CENTRED, 0.1, 0.9], "columns": True},
    "YOLOv8 by rows": {"rows": CELLS, "first": [*CENTRED, 0.1, 0.9]},
    "a fixed batch": {
        "rows": CELLS,
        "first": [*CENTRED, 0.1, 0.9],
        "columns": True,
        "shape": (4, 3, 160, 160),
    },
    "grey": {"rows": CELLS, "first": [*CENTRED, 0.1, 0.9], "columns": True, "shape": (1, 1, 160, 160)},
    "pose": {
        "rows": CELLS,
        "first": [*CENTRED, 0.9, 70, 70],
        "classes": 1,
        "columns": True,
        "metadata": {"task": "pose", "kpt_shape": "[1, 2]"},
    },
    "YOLOv5": {"rows": 3 * CELLS, "first": [*CENTRED, 0.9, 0.01, 1], "metadata": {}},
    "YOLOv5 of one class": {"rows": 3 * CELLS, "first": [*CENTRED, 0.9, 1], "classes": 1, "metadata": {}},
    "end to end": {"rows": 300, "first": [*CORNERS, 0.9, 2], "classes": 3},
    "end to end, two classes": {"rows": 300, "first": [*CORNERS, 0.9, 1]},
    "end to end, one class": {"rows": 300, "first": [*CORNERS, 0.9, 0], "classes": 1},
    "RT-DETR": {"rows": 300, "first": [*FRACTIONS, 0.9, 1], "metadata": DETR},
    "early RT-DETR": {"rows": 300, "first": [*FRACTIONS, 0.1, 0.1, 0.9], "classes": 3, "metadata": DETR},
    "early RT-DETR, two classes": {"rows": 300, "first": [*FRACTIONS, 0.1, 0.9], "metadata": DETR},
    "early RT-DETR, unnamed": {"rows": 300, "first": [*FRACTIONS, 0.1, 0.9]},
}


@pytest.mark.parametrize("model", FITTING.values(), ids=FITTING)
def test_each_layout_gives_its_one_object(model, tmp_path):
    (found,) = detector.load(stand_in(tmp_path / "m.onnx", **model))(
        np.zeros((160, 160, 3), np.uint8)
    ).detections
    assert (found.label, found.score, list(found.box)) == ("car", pytest.approx(0.9), CORNERS)


V8 = FITTING["YOLOv8"]
MISFITS = {
    "more classes than names": (V8 | {"first": [*CENTRED, 0, 0, 0, 0.9]}, "fit no layout"),
    "logits": (V8 | {"first": [*CENTRED, -4, 3]}, "fit no layout"),
    "boxes as fractions": (V8 | {"first": [*FRACTIONS, 0.1, 0.9]}, "fit no layout"),
    "a class that has no name": ({"rows": 300, "first": [*CORNERS, 0.9, 7]}, "fit no layout"),
    "four channels": (V8 | {"shape": (1, 4, 160, 160)}, "RGB or grey"),
    "channels last": (V8 | {"shape": (1, 160, 160, 3)}, "RGB or grey"),
    "bytes": (V8 | {"kind": TensorProto.UINT8}, "gives floats"),
    "another task": (V8 | {"metadata": {"task": "obb"}}, "task obb"),
    "broken names": (V8 | {"metadata": {"names": "7"}}, "name its classes"),
}


@pytest.mark.parametrize(("model", "cause"), MISFITS.values(), ids=MISFITS)
def test_what_does_not_fit_is_refused_when_it_loads(model, cause, tmp_path):
    with pytest.raises(detector.UserError, match=rf"m\.onnx.*{cause}"):
        load_model(stand_in(tmp_path / "m.onnx", **model))


def test_our_own_model_must_fit_its_description(tmp_path):
    model = onnx.load(NANO_ONNX)
    head = next(json.loads(each.value) for each in model.metadata_props if each.key == "lookonce")
    helper.set_model_props(model, {"lookonce": json.dumps(head | {"names": ["only"]})})
    onnx.save(model, tmp_path / "m.onnx")
    with pytest.raises(detector.UserError, match="its description says"):
        load_model(tmp_path / "m.onnx")


def test_a_damaged_cache_entry_is_not_used():
    path = add_entry("entry", lambda path: write_text(path, "whole"))
    assert find_entry("entry") == path
    path.write_text("wh0le")
    assert find_entry("entry") is None
