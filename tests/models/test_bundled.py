import importlib.util

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from detector import child
from detector.evaluation.agreement import agree
from detector.hardware import Device
from detector.models.catalogue import NANO_ONNX, NANO_WEIGHTS
from detector.models.loader import load_model
from detector.models.runtime import OnnxNetwork
from detector.picture import Still
from detector.pipeline import detect
from detector.settings import Settings
from tests.support import lookonce, shared, succeeded
from training.grid import flatten
from training.int8.__main__ import quantise
from training.network import IMAGENET_DEVIATION, IMAGENET_MEAN
from training.weights import load_network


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


@torch.no_grad()
def test_the_network_is_the_one_that_the_weights_were_trained_in(batch):
    spec = importlib.util.spec_from_file_location("prototype", shared("model/net.py"))
    prototype = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(prototype)
    original = prototype.Net().eval()
    original.load_state_dict(load_file(shared("model/nano-coco.safetensors")))
    pixels = torch.tensor(batch).float()
    expected = original(
        ((pixels - torch.tensor(IMAGENET_MEAN)) / torch.tensor(IMAGENET_DEVIATION)).permute(0, 3, 1, 2)
    )
    torch.testing.assert_close(
        flatten(load_network(NANO_WEIGHTS)(pixels.permute(0, 3, 1, 2))), expected, atol=1e-3, rtol=0
    )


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
