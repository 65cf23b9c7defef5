"""The network that a run begins with."""

from pathlib import Path

import torch

from detector.classes import align
from detector.decode import HeadSpec
from detector.errors import UserError
from detector.models.catalogue import NANO, NANO_WEIGHTS
from training.network import NANO_BACKBONE, Network
from training.weights import load_network

NOTHING = "nothing"


def load_donor(start: str | None, backbone: str | None) -> Network | None:
    """The trained network to take weights from. Naming a backbone means starting without one."""
    if start == NOTHING or (start is None and backbone):
        return None
    if backbone:
        raise UserError(f"{start} has its own backbone. Leave out --start or --backbone.")
    return load_network(NANO_WEIGHTS if start in (None, NANO) else Path(start))


def first_network(head: HeadSpec, donor: Network | None, backbone: str | None, pretrained: bool) -> Network:
    if donor is None:
        return Network(head, backbone or NANO_BACKBONE, pretrained)
    network = Network(head, donor.backbone_name)
    network.backbone.load_state_dict(donor.backbone.state_dict())
    if donor.head_spec.strides == head.strides:
        network.neck.load_state_dict(donor.neck.state_dict())
        _inherit_heads(network, donor)
    return network


@torch.no_grad()
def _inherit_heads(network: Network, donor: Network) -> None:
    """Keeps what the donor knows of boxes, of objectness and of classes with the same name."""
    known = torch.from_numpy(align(network.head_spec.names, donor.head_spec.names))
    donor_rows = torch.cat([torch.arange(5), 5 + known[known >= 0]])
    own_rows = torch.cat([torch.arange(5), 5 + torch.nonzero(known >= 0).flatten()])
    levels = zip(network.heads, donor.heads, network.head_spec.anchors, donor.head_spec.anchors, strict=True)
    for own, given, own_anchors, given_anchors in levels:
        ratios = (torch.tensor(given_anchors)[None] / torch.tensor(own_anchors)[:, None]).log()
        for anchor, nearest in enumerate(ratios.abs().sum(-1).argmin(1)):
            for mine, theirs in ((own.weight, given.weight), (own.bias, given.bias)):
                mine.view(*own.per_cell, -1)[anchor, own_rows] = theirs.view(*given.per_cell, -1)[
                    nearest, donor_rows
                ]
            own.bias.view(own.per_cell)[anchor, 2:4] += ratios[
                anchor, nearest
            ]  # The same sizes from a new anchor.
