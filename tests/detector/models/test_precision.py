import os
import shutil
from importlib.util import find_spec

import numpy as np
import pytest

import detector
from detector.media.picture import Still
from detector.models import precision
from detector.models.catalogue import NANO_ONNX
from detector.models.loader import load_model
from detector.ops.boxes import iou
from detector.settings import Settings
from tests.helpers.support import ScriptedModel, detect, lookonce, needs, succeeded

EXACT = "ONNX Runtime, cpu"


def has(feature):
    return bool(find_spec("openvino")) and np._core._multiarray_umath.__cpu_features__[feature]


def has_bfloat16():
    if not find_spec("openvino"):
        return False
    from detector.models.runtimes.openvino import has_bfloat16

    return has_bfloat16()


@pytest.mark.skipif(not has("AVX2") or "ONEDNN_MAX_CPU_ISA" in os.environ, reason="needs OpenVINO and AVX2")
def test_nano_runs_in_8_bits_unless_float32_is_asked_for(nano):
    assert nano.info.runtime == "OpenVINO, 8-bit, cpu"
    assert EXACT in repr(detector.load(float32=True))
    assert EXACT in succeeded(lookonce("bench", "--float32", "--seconds", 0.01)).stdout


def test_any_float_model_gets_the_fastest_precision_and_keeps_its_boxes(photo, tmp_path):
    path = shutil.copyfile(NANO_ONNX, tmp_path / "model.onnx")
    shutil.copyfile(
        precision.int8_path(NANO_ONNX), tmp_path / "model-int8.onnx"
    )  # It does not say that it is from this file.
    fast, exact = load_model(path), load_model(path, float32=True)
    assert fast.info.runtime == ("OpenVINO, bfloat16, cpu" if has_bfloat16() else EXACT)
    assert (fast.digest() != exact.digest()) == has_bfloat16()
    for pixels in (photo, photo[:, :600]):
        ours, wanted = (detect(model, Still(pixels), Settings(conf=0.5)) for model in (fast, exact))
        assert sorted(ours.labels) == sorted(wanted.labels)
        assert iou(ours.boxes, wanted.boxes).max(axis=0).min() > 0.9


@needs("openvino")
def test_a_model_that_loses_its_boxes_in_bfloat16_stays_in_float32(tmp_path, monkeypatch):
    monkeypatch.setenv("LOOKONCE_CACHE", str(tmp_path))
    monkeypatch.setattr(precision, "agree", lambda *_: False)
    assert load_model(shutil.copyfile(NANO_ONNX, tmp_path / "m.onnx")).info.runtime == EXACT


@pytest.mark.parametrize(
    ("row", "same"),
    [
        ([1, 0, 100, 100, 0.81, 0], True),
        ([20, 0, 100, 100, 0.8, 0], False),
        ([0, 0, 100, 100, 0.6, 0], False),
        ([0, 0, 100, 100, 0.8, 1], False),
    ],
)
def test_agreement_needs_the_same_place_score_and_class(row, same):
    exact = ScriptedModel(lambda _: [[0, 0, 100, 100, 0.8, 0]])
    assert precision.agree(exact, ScriptedModel(lambda _: [row])) == same


def test_a_result_does_not_depend_on_the_pictures_before_it(photo):
    model, picture = load_model(), Still(photo[:, :300])
    first = list(detect(model, picture, Settings(size=160, conf=0.05)))
    assert first
    for _ in range(40):
        assert list(detect(model, picture, Settings(size=160, conf=0.05))) == first
