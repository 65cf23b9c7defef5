"""A network as a safetensors file, which holds numbers and text but no code."""

from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from detector.errors import UserError
from detector.models.seen_photos import SeenPhotos
from detector.models.yolo.network import Network, Normalisation
from detector.ops.decode import METADATA_KEY, HeadSpec
from detector.system.files import write_bytes


def save_network(
    network: Network, path: Path, tensors: dict[str, Tensor] | None = None, **notes: str
) -> None:
    """Further `tensors` and `notes` make the file a checkpoint, which still opens as a network."""
    everything = {name: t.cpu().contiguous() for name, t in (network.state_dict() | (tensors or {})).items()}
    metadata = {**network.metadata, "backbone": network.backbone_name, **notes}
    write_bytes(path, save(everything, metadata))


def read_file(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    try:
        with safe_open(path, "pt") as file:
            # Copied, since Windows cannot replace a checkpoint while its tensors are mapped.
            tensors = {name: file.get_tensor(name).clone() for name in list(file.keys())}
            metadata = file.metadata() or {}
    except (SafetensorError, OSError):
        metadata = {}
    if METADATA_KEY not in metadata:
        raise UserError(f"{path} is not a lookonce checkpoint. Give one that `lookonce train` wrote.")
    return tensors, metadata


def load_network(path: Path) -> Network:
    tensors, metadata = read_file(path)
    head, normalisation = HeadSpec.from_json(metadata[METADATA_KEY]), Normalisation.from_metadata(metadata)
    try:
        network = Network(head, metadata["backbone"], normalisation=normalisation)
        network.load_state_dict({name: tensors[name] for name in network.state_dict()})
    except (KeyError, RuntimeError):
        raise UserError(
            f"The weights in {path} do not fit its description. Use another copy of it."
        ) from None
    network.seen_photos = SeenPhotos.from_metadata(metadata)
    return network.eval()
