import numpy as np
import pytest
import torch

from detector.media.picture import Still
from detector.models.catalogue import NANO_ONNX, NANO_WEIGHTS
from detector.models.loader import load_model
from detector.models.runtimes.onnx_runtime import OnnxNetwork
from detector.models.yolo import export as exporting
from detector.models.yolo.network import Network
from detector.models.yolo.weights import load_network, save_network
from detector.ops.decode import HeadSpec
from detector.system import child
from detector.system.hardware import Device
from tests.detector.models.test_bundled import assert_finds_what_the_float_network_does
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


def test_the_8_bit_network_can_be_rebuilt(photo, tmp_path):
    succeeded(lookonce("label", "sample", "-o", tmp_path / "data"))
    quantise(NANO_ONNX, tmp_path / "data", tmp_path / "int8.onnx", photos=6)
    assert_finds_what_the_float_network_does(load_model(tmp_path / "int8.onnx"), Still(photo))


@torch.no_grad()
def test_export_goes_on_working_in_a_torch_without_tracing(batch, tmp_path, monkeypatch):
    def gone(*_):
        raise TypeError("unexpected keyword argument 'dynamo'")

    network = Network(HeadSpec(("a",), 64, (32,), (((30, 60),),), 1), "test_resnet").eval()
    monkeypatch.setattr(exporting, "_by_tracing", gone)
    exporting.export(network, tmp_path / "m.onnx")
    (expected,) = network(torch.tensor(batch[:1]).permute(0, 3, 1, 2).float())
    np.testing.assert_allclose(
        OnnxNetwork(tmp_path / "m.onnx", Device()).run(batch[:1])[0], expected, atol=1e-3
    )


def test_a_backbones_own_normalisation_is_used_and_kept(tmp_path):
    network = Network(HeadSpec(("a",), 64, (32,), (((30, 60),),), 1), "tf_mobilenetv3_small_100.in1k")
    save_network(network, tmp_path / "n.safetensors")
    assert load_network(tmp_path / "n.safetensors").mean.flatten().tolist() == [127.5] * 3
