import numpy as np
import pytest
import torch

from detector.media.picture import Still
from detector.models.catalogue import NANO_ONNX, NANO_WEIGHTS
from detector.models.loader import load_model
from detector.models.runtimes.onnx_runtime import OnnxNetwork
from detector.models.yolo.weights import load_network
from detector.ops.matching import agree
from detector.pipeline.detect import detect
from detector.settings import Settings
from detector.system import child
from detector.system.hardware import Device
from tests.helpers.support import lookonce, succeeded
from training.int8.__main__ import quantise


@pytest.fixture
def batch(photo):
    return np.stack([photo[:160, :224], photo[300:460, 600:824]])


@torch.no_grad()
def test_the_shipped_and_the_rebuilt_onnx_match_the_torch_network(batch, tmp_path):
    child.run("training.export", NANO_WEIGHTS, tmp_path / "rebuilt.onnx")
    expected = load_network(NANO_WEIGHTS)(torch.tensor(batch).permute(0, 3, 1, 2).float())
    for path in (NANO_ONNX, tmp_path / "rebuilt.onnx"):
        for level, wanted in zip(OnnxNetwork(path, Device()).run(batch), expected, strict=True):
            np.testing.assert_allclose(level, wanted, atol=5e-3)


def assert_finds_what_the_float_network_does(model, picture):
    ours, exact = (detect(each, picture, Settings(conf=0.5)) for each in (model, load_model("nano-float")))
    assert len(agree(ours, exact).paired) == len(exact) >= 2
    np.testing.assert_allclose(ours.scores[:2], exact.scores[:2], atol=0.05)


def test_the_8_bit_network_at_changing_shapes(nano, photo):
    for width in (960, 940, 880, 960):
        assert_finds_what_the_float_network_does(nano, Still(photo[:, :width]))


def test_the_8_bit_network_can_be_rebuilt(photo, tmp_path):
    succeeded(lookonce("label", "sample", "-o", tmp_path / "data"))
    quantise(NANO_ONNX, tmp_path / "data", tmp_path / "int8.onnx", photos=6)
    assert_finds_what_the_float_network_does(load_model(tmp_path / "int8.onnx"), Still(photo))
