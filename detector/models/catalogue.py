"""The models that have a name."""

from pathlib import Path

NANO = "nano"
NANO_FLOAT = "nano-float"
"""The same network in float32, without the 8-bit rounding that `nano` has on x86 processors."""

_WEIGHTS = Path(__file__).parent / "weights"
NANO_ONNX = _WEIGHTS / "nano.onnx"
NANO_WEIGHTS = _WEIGHTS / "nano.safetensors"

TORCHVISION_NAMES = (
    "fasterrcnn_resnet50_fpn_v2",
    "fasterrcnn_resnet50_fpn",
    "fasterrcnn_mobilenet_v3_large_fpn",
    "fasterrcnn_mobilenet_v3_large_320_fpn",
    "retinanet_resnet50_fpn_v2",
    "retinanet_resnet50_fpn",
    "fcos_resnet50_fpn",
    "ssd300_vgg16",
    "ssdlite320_mobilenet_v3_large",
    "maskrcnn_resnet50_fpn_v2",
    "maskrcnn_resnet50_fpn",
    "keypointrcnn_resnet50_fpn",
)

SUGGESTED = (
    NANO,
    "yolo11n.pt",
    "fasterrcnn_mobilenet_v3_large_320_fpn",
    "fasterrcnn_resnet50_fpn_v2",
    "facebook/detr-resnet-50",
)
