"""A network as a safetensors file, which holds numbers and text but no code."""

from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from detector.decode import METADATA_KEY, HeadSpec
from detector.errors import UserError
from detector.files import atomic
from training.network import Network


def save_network(network: Network, path: Path) -> None:
    tensors = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    with atomic(path) as temporary:
        save_file(
            tensors, temporary, {METADATA_KEY: network.head_spec.to_json(), "backbone": network.backbone_name}
        )


def load_network(path: Path) -> Network:
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            network = Network(HeadSpec.from_json(metadata[METADATA_KEY]), metadata["backbone"])
            network.load_state_dict({name: file.get_tensor(name) for name in network.state_dict()})
    except (SafetensorError, KeyError):
        raise UserError(
            f"{path} is not a lookonce checkpoint. Give one that `lookonce train` wrote."
        ) from None
    return network.eval()
