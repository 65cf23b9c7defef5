"""A network as a safetensors file, which holds numbers and text but no code."""

from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from detector.errors import UserError
from detector.models.yolo.network import Network
from detector.ops.decode import METADATA_KEY, HeadSpec
from detector.system.files import atomic


def save_network(
    network: Network, path: Path, tensors: dict[str, Tensor] | None = None, **notes: str
) -> None:
    """Further `tensors` and `notes` make the file a checkpoint, which still opens as a network."""
    everything = {name: t.cpu().contiguous() for name, t in (network.state_dict() | (tensors or {})).items()}
    metadata = {METADATA_KEY: network.head_spec.to_json(), "backbone": network.backbone_name, **notes}
    with atomic(path) as temporary:
        temporary.write_bytes(save(everything, metadata))


def read_file(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    try:
        with safe_open(path, "pt") as file:
            tensors, metadata = (
                {name: file.get_tensor(name) for name in list(file.keys())},
                file.metadata() or {},
            )
    except (SafetensorError, OSError):
        metadata = {}
    if METADATA_KEY not in metadata:
        raise UserError(f"{path} is not a lookonce checkpoint. Give one that `lookonce train` wrote.")
    return tensors, metadata


def load_network(path: Path) -> Network:
    tensors, metadata = read_file(path)
    network = Network(HeadSpec.from_json(metadata[METADATA_KEY]), metadata["backbone"])
    network.load_state_dict({name: tensors[name] for name in network.state_dict()})
    return network.eval()
