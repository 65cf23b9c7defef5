"""The detector's network: a backbone, a neck that mixes its scales, and the YOLO head."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import timm
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from detector.errors import UserError
from detector.models.seen_photos import SeenPhotos
from detector.ops.decode import METADATA_KEY, HeadSpec
from detector.system.failures import describe

NANO_BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
PYRAMID_STRIDES = (8, 16, 32)

_RARE = -4.6  # The logit of 1%: a fresh head starts out expecting background.


class Normalisation(NamedTuple):
    """Of red, green and blue, from 0 to 255. The defaults are ImageNet's."""

    mean: tuple[float, ...] = (123.675, 116.28, 103.53)
    deviation: tuple[float, ...] = (58.395, 57.12, 57.375)

    @classmethod
    def of(cls, backbone: Any) -> "Normalisation":
        stated = backbone.pretrained_cfg
        return cls(*(tuple(round(255 * value, 4) for value in stated[key]) for key in ("mean", "std")))

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str]) -> "Normalisation":
        """A file that states none was trained with ImageNet's."""
        return cls(*map(tuple, json.loads(metadata.get("normalisation", "[]"))))


def conv(inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
    )


def conv_relu(inputs: int, outputs: int, kernel: int = 1) -> nn.Sequential:
    return conv(inputs, outputs, kernel).append(nn.ReLU())


def depthwise(width: int, stride: int = 1) -> nn.Sequential:
    return conv(width, width, 5, stride, groups=width)


def separable(width: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(depthwise(width, stride), conv_relu(width, width))


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(depthwise(width), conv_relu(width, 2 * width), conv(2 * width, width))

    def forward(self, features: Tensor) -> Tensor:
        return features + self.body(features)


def mixer(inputs: int, width: int, depth: int) -> nn.Sequential:
    return nn.Sequential(conv_relu(inputs, width), *(Residual(width) for _ in range(depth)))


class PanNeck(nn.Module):
    """A path aggregation network (PAN), after spatial pyramid pooling (SPP) on the coarsest level.

    It passes meaning down to the fine levels, then position back up. Names end in their stride.
    """

    widths: Sequence[int] = (64, 128, 192)

    def __init__(self, channels: Sequence[int]) -> None:
        super().__init__()
        in8, in16, in32 = channels
        out8, out16, out32 = self.widths
        self.reduce32 = conv_relu(in32, out32)
        self.context32 = conv_relu(3 * out32, out32)
        self.top_down16 = mixer(out32 + in16, out16, depth=1)
        self.top_down8 = mixer(out16 + in8, out8, depth=1)
        self.shrink8 = separable(out8, stride=2)
        self.bottom_up16 = mixer(out8 + out16, out16, depth=2)
        self.shrink16 = separable(out16, stride=2)
        self.bottom_up32 = mixer(out16 + out32, out32, depth=2)
        self.finish = nn.ModuleList(separable(width) for width in self.widths)

    def forward(self, features: Sequence[Tensor]) -> list[Tensor]:
        at8, at16, at32 = features
        at32 = self.reduce32(at32)
        pooled = F.max_pool2d(at32, 5, 1, 2)
        at32 = self.context32(torch.cat([at32, pooled, F.max_pool2d(pooled, 5, 1, 2)], 1))
        at16 = self.top_down16(torch.cat([F.interpolate(at32, scale_factor=2.0), at16], 1))
        at8 = self.top_down8(torch.cat([F.interpolate(at16, scale_factor=2.0), at8], 1))
        at16 = self.bottom_up16(torch.cat([self.shrink8(at8), at16], 1))
        at32 = self.bottom_up32(torch.cat([self.shrink16(at16), at32], 1))
        return [finish(level) for finish, level in zip(self.finish, (at8, at16, at32), strict=True)]


class SingleNeck(nn.Module):
    """The classic neck: the backbone's last level alone, with a little more context."""

    widths: Sequence[int] = (192,)

    def __init__(self, channels: Sequence[int]) -> None:
        super().__init__()
        (width,) = self.widths
        self.body = nn.Sequential(conv_relu(channels[-1], width), conv_relu(width, width, kernel=3))

    def forward(self, features: Sequence[Tensor]) -> list[Tensor]:
        return [self.body(features[-1])]


class YoloHead(nn.Conv2d):
    """Gives each cell, for each anchor, `tx, ty, tw, th`, objectness and one logit a class."""

    def __init__(self, width: int, anchors: int, classes: int) -> None:
        super().__init__(width, anchors * (5 + classes), kernel_size=1)
        self.per_cell = (anchors, 5 + classes)
        nn.init.normal_(self.weight, std=0.01)
        bias = torch.full(self.per_cell, _RARE)
        bias[:, :4] = 0
        self.bias = nn.Parameter(bias.flatten())

    def forward(self, features: Tensor) -> Tensor:
        """`(batch, rows, columns, anchors, 5 + classes)`."""
        raw = super().forward(features).permute(0, 2, 3, 1)
        return raw.reshape(*raw.shape[:3], *self.per_cell)


def make_backbone(name: str, strides: Sequence[int], pretrained: bool) -> Any:
    """A timm model that gives one feature map for each stride."""
    # timm would fetch a name with a prefix such as hf-hub:, and a checkpoint's text must not cause that.
    if not timm.is_model(name) or ":" in name:
        raise UserError(f"timm has no backbone {name!r}. Give a name such as resnet18.a1_in1k.")
    try:
        backbone: Any = timm.create_model(
            name, pretrained, features_only=True, out_indices=tuple(range(-len(strides), 0))
        )
    except Exception as error:  # The hub's client and timm's many builders share no narrower base.
        raise UserError(
            f"Could not load the backbone {name} ({describe(error)}). Check the name and the connection."
        ) from None
    if tuple(backbone.feature_info.reduction()) != tuple(strides):
        raise UserError(f"{name} has no feature maps at strides {strides}. Choose a convolutional backbone.")
    return backbone


class Network(nn.Module):
    mean: Tensor
    deviation: Tensor

    def __init__(
        self,
        head: HeadSpec,
        backbone: str = NANO_BACKBONE,
        pretrained: bool = False,
        normalisation: Normalisation | None = None,
    ) -> None:
        """Without `normalisation`, pixels are normalised as the backbone's own weights expect."""
        super().__init__()
        self.head_spec, self.backbone_name = head, backbone
        self.seen_photos: SeenPhotos | None = None
        self.backbone = make_backbone(backbone, head.strides, pretrained)
        self.normalisation = normalisation or Normalisation.of(self.backbone)
        for name, values in self.normalisation._asdict().items():
            self.register_buffer(name, torch.tensor(values).view(3, 1, 1), persistent=False)
        channels = self.backbone.feature_info.channels()
        self.neck = PanNeck(channels) if head.strides == PYRAMID_STRIDES else SingleNeck(channels)
        self.heads: Any = nn.ModuleList(
            YoloHead(width, len(anchors), len(head.names))
            for width, anchors in zip(self.neck.widths, head.anchors, strict=True)
        )

    @property
    def metadata(self) -> dict[str, str]:
        """What its files say of it, as ONNX and as safetensors."""
        about = {METADATA_KEY: self.head_spec.to_json(), "normalisation": json.dumps(self.normalisation)}
        return about | (self.seen_photos.to_metadata() if self.seen_photos else {})

    def forward(self, images: Tensor) -> list[Tensor]:
        """Raw output for each level, from `(batch, 3, height, width)` RGB of 0 to 255."""
        features = self.neck(self.backbone((images - self.mean) / self.deviation))
        return [head(level) for head, level in zip(self.heads, features, strict=True)]
