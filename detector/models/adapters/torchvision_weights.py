"""Building a torchvision detector with real weights, from a published name or a file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
import torchvision
from torch import Tensor
from torchvision.models.detection import ssdlite

from detector.errors import UserError
from detector.models.catalogue import TORCHVISION_NAMES
from detector.system.failures import describe
from detector.system.files import read_lines

State = dict[str, Tensor]
Builder = Callable[[int], Any]
"""Makes an untrained network with so many classes."""

_SSDLITE = "ssdlite320_mobilenet_v3_large"


def published(name: str) -> tuple[Any, list[str]]:
    """The network and its labels, by class number."""
    weights = torchvision.models.get_model_weights(name).DEFAULT
    try:
        return torchvision.models.get_model(name, weights=weights, progress=False), weights.meta["categories"]
    except (OSError, RuntimeError) as error:
        raise UserError(
            f"Could not download {name} ({describe(error)}). Check the connection, or give its weights file."
        ) from None


def from_file(path: Path) -> tuple[Any, list[str]]:
    """A file of weights does not name its architecture, so each is tried for a fit."""
    state = _read_state(path)
    # Two architectures have the same weights and differ in input size: a name in the file's name goes first.
    for name in sorted(
        TORCHVISION_NAMES,
        key=lambda name: (name not in path.name.lower(), ("320" in name) != ("320" in path.name)),
    ):
        for build in _builders(name):
            if classes := _classes_that_fit(build, state):
                network = build(classes)
                network.load_state_dict(state)
                return network, _labels(path, name, classes)
    raise UserError(
        f"{path} fits none of torchvision's detectors. Save one's state_dict(), or give an Ultralytics file."
    )


def _read_state(path: Path) -> State:
    try:
        content = torch.load(path, "cpu", weights_only=True)
    except Exception:  # The unpickler raises whatever the bytes lead it to.
        raise UserError(
            f"{path} is damaged, or holds code that lookonce will not run. Save a state_dict() instead."
        ) from None
    for key in ("model", "state_dict", "model_state_dict"):
        content = content.get(key, content) if isinstance(content, dict) else {}
    items = content.items() if isinstance(content, dict) else ()
    return {str(key).removeprefix("module."): value for key, value in items if isinstance(value, Tensor)}


def _builders(name: str) -> list[Builder]:
    return [partial(_untrained, name), *([_ssdlite_on_imagenet_backbone] if name == _SSDLITE else [])]


def _ssdlite_on_imagenet_backbone(classes: int) -> Any:
    """torchvision halves the backbone's last layers unless it downloads ImageNet's weights for them."""
    network, norm = _untrained(_SSDLITE, classes), partial(torch.nn.BatchNorm2d, eps=0.001)
    network.backbone = ssdlite._mobilenet_extractor(
        torchvision.models.mobilenet_v3_large(norm_layer=norm), 6, norm
    )
    anchors = network.anchor_generator.num_anchors_per_location()
    network.head = ssdlite.SSDLiteHead([672, 960, 512, 256, 256, 128], anchors, classes, norm)
    return network


def _untrained(name: str, classes: int) -> Any:
    return torchvision.models.get_model(name, weights=None, weights_backbone=None, num_classes=classes)


def _shapes(state: State) -> dict[str, torch.Size]:
    return {key: tensor.shape for key, tensor in state.items() if not key.endswith("num_batches_tracked")}


def _classes_that_fit(build: Builder, state: State) -> int | None:
    """The layers that differ between two and three classes tell how many the file has."""
    given = _shapes(state)
    with torch.device("meta"):
        two, three = (_shapes(build(classes).state_dict()) for classes in (2, 3))
        if two.keys() != given.keys():
            return None
        key = next(key for key in two if two[key] != three[key])
        classes = given[key][0] // (three[key][0] - two[key][0])
        return classes if classes and _shapes(build(classes).state_dict()) == given else None


def _labels(path: Path, name: str, classes: int) -> list[str]:
    for listing in (path.with_suffix(".txt"), path.with_name("classes.txt")):
        if listing.is_file():
            names = [line for _, line in read_lines(listing)]
            if len(names) not in (classes - 1, classes):
                raise UserError(
                    f"{listing} has {len(names)} names, but {path.name} has {classes - 1} classes. Mend it."
                )
            return [""] * (classes - len(names)) + names
    usual = torchvision.models.get_model_weights(name).DEFAULT.meta["categories"]
    return (
        usual if classes == len(usual) == 91 else ["", *(f"class {number}" for number in range(1, classes))]
    )
