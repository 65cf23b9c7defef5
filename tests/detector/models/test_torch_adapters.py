import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import torchvision
from PIL import Image

from detector.errors import UserError
from detector.inside.views import funnel
from detector.media.picture import Still
from detector.models import loader
from detector.models.loader import load_model
from detector.ops.boxes import iou
from detector.pipeline.detect import infer, trace
from detector.settings import Settings
from detector.system import child
from detector.system.cache import cache_dir
from tests.helpers.inside import figures
from tests.helpers.support import detect, shared, ultralytics


def test_ultralytics_weights_and_exports_give_ultralytics_own_boxes(photo, tmp_path, monkeypatch):
    shutil.copyfile(shared("peers/yolo11n.pt"), tmp_path / "mine.pt")
    Image.fromarray(photo).save(tmp_path / "photo.png")
    ultralytics(
        "YOLO('mine.pt').export(format='onnx', imgsz=320, batch=2, simplify=False)\n"
        "for name in ('mine.pt', 'mine.onnx'):\n"
        "    np.save(name, YOLO(name)('photo.png', conf=0.05, iou=0.45)[0].boxes.data)",
        tmp_path,
    )
    for name in ("mine.pt", "mine.onnx"):
        ours, theirs = (
            detect(load_model(tmp_path / name, float32=True), Still(photo), Settings(conf=0.05)),
            np.load(tmp_path / f"{name}.npy"),
        )
        assert ours.class_ids.tolist() == theirs[:, 5].tolist()
        np.testing.assert_allclose(ours.boxes, theirs[:, :4], atol=0.1)
        np.testing.assert_allclose(ours.scores, theirs[:, 4], atol=1e-3)
        fastest = detect(load_model(tmp_path / name), Still(photo), Settings(conf=0.05))
        assert iou(fastest.boxes, theirs[theirs[:, 4] > 0.3, :4]).max(axis=0).min() > 0.9

    settings = Settings(conf=0.05)
    (candidates,) = infer(load_model(tmp_path / "mine.pt"), [Still(photo)], settings, keep_output=True)
    way = trace(candidates, settings)
    numbers = figures(way.explain(0))
    sides = np.array([numbers[side][-1] for side in ("left", "top", "right", "bottom")])
    assert (sides - (0, 12, 0, 12)) * 1.5 == pytest.approx(way.final.boxes[0], abs=0.2)
    assert funnel(way)[0] == ("cells", 80 * 48 + 40 * 24 + 20 * 12)

    for converted in cache_dir().glob("ultralytics-*.onnx"):
        converted.write_bytes(converted.read_bytes()[:1000])
    assert load_model(tmp_path / "mine.pt").info.names[0] == "person"

    monkeypatch.setattr(child, "run", lambda *_: pytest.fail("converted again"))
    assert load_model((tmp_path / "mine.pt").rename(tmp_path / "renamed.pt")).info.size == 640


def test_an_ultralytics_model_without_nms(photo, tmp_path):
    ultralytics("YOLO('yolov10n.yaml').export(format='onnx', nms=False, imgsz=160, simplify=False)", tmp_path)
    model = load_model(tmp_path / "yolov10n.onnx")
    assert not model.info.uses_nms
    assert len(detect(model, Still(photo), Settings(conf=0))) > 0


def tiny_detr(folder, **processing):
    """One that finds the same box in every picture: the middle of its input, padding included."""
    import transformers

    backbone = transformers.ResNetConfig(
        embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4, out_features=["stage4"]
    )
    sizes = dict.fromkeys(("d_model", "encoder_ffn_dim", "decoder_ffn_dim"), 32)
    config = transformers.DetrConfig(
        backbone_config=backbone,
        encoder_layers=1,
        decoder_layers=1,
        num_queries=1,
        id2label={0: "cat"},
        **sizes,
    )
    network = transformers.DetrForObjectDetection(config)
    with torch.no_grad():
        last = network.bbox_predictor.layers[-1]
        last.weight.zero_()
        last.bias.copy_(torch.tensor([0.5, 0.25, 0.5, 0.25]).logit())
    network.save_pretrained(folder)
    transformers.DetrImageProcessor(**processing).save_pretrained(folder)
    return folder


def test_a_hugging_face_model_that_was_tuned_on_padded_pictures(tmp_path):
    padded = {
        "size": {"max_height": 96, "max_width": 96},
        "do_pad": True,
        "pad_size": {"height": 96, "width": 96},
    }
    found = detect(
        load_model(tiny_detr(tmp_path, **padded)), Still(np.zeros((400, 800, 3), np.uint8)), Settings(conf=0)
    )
    np.testing.assert_allclose(found.boxes, [[200, 100, 600, 300]], atol=0.5)


def test_a_model_that_needs_a_text_prompt_is_refused(tmp_path):
    import transformers

    tower = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.OwlViTConfig(
        text_config=tower, vision_config=tower | {"image_size": 64}, projection_dim=16
    )
    transformers.OwlViTForObjectDetection(config).save_pretrained(tmp_path)
    transformers.OwlViTImageProcessor().save_pretrained(tmp_path)
    with pytest.raises(UserError, match="text prompt"):
        load_model(tmp_path)


def test_an_ssdlite_on_the_imagenet_backbone(monkeypatch, tmp_path):
    imagenet = torchvision.models.mobilenet_v3_large().state_dict()
    monkeypatch.setattr(torchvision.models._api, "load_state_dict_from_url", lambda *_, **__: imagenet)
    network = torchvision.models.get_model("ssdlite320_mobilenet_v3_large", num_classes=3)
    torch.save(network.state_dict(), tmp_path / "mine.pth")
    assert load_model(tmp_path / "mine.pth").info.names == ("class 1", "class 2")


class Trap:
    def __init__(self, marker):
        self.marker = marker

    def __reduce__(self):
        return Path.touch, (self.marker,)


@pytest.mark.parametrize("disguise", ["ultralytics.nn.tasks", "other"])
def test_a_model_file_cannot_run_code(disguise, tmp_path):
    torch.save({"model": Trap(tmp_path / "ran"), "note": disguise}, tmp_path / "trap.pt")
    with pytest.raises(UserError, match=r"trap\.pt"):
        load_model(tmp_path / "trap.pt")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["junk.onnx", "junk.pt", "junk.safetensors"])
def test_a_wrong_file_is_named(name, tmp_path):
    (tmp_path / name).write_bytes(b"<html>Not found</html>")
    with pytest.raises(UserError, match=name):
        load_model(tmp_path / name)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(UserError, match=r"\[compare\]"):
        load_model("facebook/detr-resnet-50")


def test_a_mistyped_path_is_not_sent_to_the_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(loader, "_from_hub", lambda *_: pytest.fail("asked the hub"))
    (tmp_path / "runs").mkdir()
    for name in ("runs/first", "private/model.onnx"):
        with pytest.raises(UserError, match="There is no model"):
            load_model(name)


def test_a_failed_torchvision_download_does_not_give_random_weights(monkeypatch):
    def fail(*_, **__):
        raise OSError("no route")

    monkeypatch.setattr(torchvision.models._api, "load_state_dict_from_url", fail)
    with pytest.raises(UserError, match="Could not download"):
        load_model("fasterrcnn_mobilenet_v3_large_320_fpn")


@pytest.mark.parametrize(
    ("name", "classes"),
    [
        ("fasterrcnn_resnet50_fpn_v2", 4),
        ("fasterrcnn_mobilenet_v3_large_320_fpn", 91),
        ("retinanet_resnet50_fpn_v2", 4),
        ("fcos_resnet50_fpn", 4),
        ("ssdlite320_mobilenet_v3_large", 4),
    ],
)
@torch.no_grad()
def test_torchvision_architectures_give_torchvisions_own_boxes(name, classes, photo, tmp_path):
    torch.manual_seed(0)
    network = torchvision.models.get_model(name, weights=None, weights_backbone=None, num_classes=classes)
    image = torch.tensor(photo).permute(2, 0, 1) / 255
    network.transform.min_size, network.transform.max_size = (192,), 192
    # Untrained, the activations fade and every score ties. Real statistics keep them apart.
    for module in network.modules():
        module.momentum = 1.0
    inputs = network.eval().transform([image, image.flip(2)])[0].tensors
    network.backbone.train()(inputs)
    path = tmp_path / f"weights{'320' * ('320' in name)}.pth"
    torch.save(network.eval().state_dict(), path)
    head = getattr(network, "roi_heads", network)
    head.score_thresh, head.nms_thresh, head.detections_per_img = 0.005, 0.7, 1000
    (theirs,) = network([image])

    model = load_model(path)
    size = 192 if model.info.resizable else None
    ours = detect(model, Still(photo), Settings(size=size, conf=0.005, iou=0.7, max_boxes=20))
    labels = ["", "class 1", "class 2", "class 3"]
    if classes == 91:
        labels = torchvision.models.get_model_weights(name).DEFAULT.meta["categories"]
        assert len(model.info.names) == 80
    real = torch.tensor([labels[n] in model.info.names for n in theirs["labels"]]) & (
        torchvision.ops.box_area(theirs["boxes"]) > 0
    )
    assert len(ours) >= 10
    assert ours.labels == [labels[n] for n in theirs["labels"][real][: len(ours)]]
    np.testing.assert_allclose(ours.boxes, theirs["boxes"][real][: len(ours)], atol=0.1)


def test_detr_gives_transformers_own_boxes_over_the_sliders_whole_range(photo):
    import transformers

    name = "facebook/detr-resnet-50"
    try:
        model = load_model(name)
    except UserError:
        pytest.skip(f"cannot download {name}")
    assert (len(model.info.names), model.info.uses_nms) == (80, False)
    ours = detect(model, Still(photo), Settings(conf=0.01))
    network = transformers.AutoModelForObjectDetection.from_pretrained(name)
    processor = transformers.AutoImageProcessor.from_pretrained(name)
    with torch.no_grad():
        outputs = network(**processor(Image.fromarray(photo), return_tensors="pt"))
    (theirs,) = processor.post_process_object_detection(outputs, 0.5, [photo.shape[:2]])
    order = theirs["scores"].argsort(descending=True)
    assert ours.scores.min() < 0.1
    assert {"person", "cat", "cup"} <= set(ours.labels[: len(order)])
    assert ours.labels[: len(order)] == [network.config.id2label[n] for n in theirs["labels"][order].tolist()]
    np.testing.assert_allclose(
        ours.boxes[: len(order)],
        theirs["boxes"][order].clamp(min=0).numpy().clip(0, (960, 540) * 2),
        atol=0.5,
    )
