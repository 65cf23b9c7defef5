"""The network that a run begins with."""

from pathlib import Path

import torch

from detector.classes import align
from detector.errors import UserError
from detector.models.catalogue import NANO, NANO_WEIGHTS
from detector.models.runs import RunFolder
from detector.models.yolo.network import NANO_BACKBONE, Network
from detector.models.yolo.weights import load_network
from detector.ops.decode import HeadSpec

NOTHING = "nothing"


def load_pretrained(start: str | None, backbone: str | None) -> Network | None:
    """The trained network to take weights from. Naming a backbone means starting without one."""
    if start == NOTHING or (start is None and backbone):
        return None
    if backbone:
        raise UserError(f"{start} has its own backbone. Leave out --start or --backbone.")
    if start is None or start == NANO:
        return load_network(NANO_WEIGHTS)
    path = Path(start)
    return load_network(RunFolder(path).checkpoint if path.is_dir() else path)


def first_network(
    head: HeadSpec, pretrained: Network | None, backbone: str | None, pretrained_backbone: bool
) -> Network:
    if pretrained is None:
        return Network(head, backbone or NANO_BACKBONE, pretrained_backbone)
    network = Network(head, pretrained.backbone_name, normalisation=pretrained.normalisation)
    network.seen_photos = pretrained.seen_photos
    network.backbone.load_state_dict(pretrained.backbone.state_dict())
    if pretrained.head_spec.strides == head.strides:
        network.neck.load_state_dict(pretrained.neck.state_dict())
        _inherit_heads(network, pretrained)
    return network


@torch.no_grad()
def _inherit_heads(network: Network, pretrained: Network) -> None:
    """Keeps what the donor knows of boxes, of objectness and of classes with the same name."""
    known = torch.from_numpy(align(network.head_spec.names, pretrained.head_spec.names))
    pretrained_rows = torch.cat([torch.arange(5), 5 + known[known >= 0]])
    own_rows = torch.cat([torch.arange(5), 5 + torch.nonzero(known >= 0).flatten()])
    levels = zip(
        network.heads, pretrained.heads, network.head_spec.anchors, pretrained.head_spec.anchors, strict=True
    )
    for own, given, own_anchors, given_anchors in levels:
        ratios = (torch.tensor(given_anchors)[None] / torch.tensor(own_anchors)[:, None]).log()
        for anchor, nearest in enumerate(ratios.abs().sum(-1).argmin(1)):
            for mine, theirs in ((own.weight, given.weight), (own.bias, given.bias)):
                mine.view(*own.per_cell, -1)[anchor, own_rows] = theirs.view(*given.per_cell, -1)[
                    nearest, pretrained_rows
                ]
            own.bias.view(own.per_cell)[anchor, 2:4] += ratios[
                anchor, nearest
            ]  # The same sizes from a new anchor.
