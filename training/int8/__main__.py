"""`python -m training.int8 MODEL.onnx DATA OUT.onnx`. It calibrates on DATA's training photos."""

from pathlib import Path

import onnx
import torch
import typer

from detector.commands.terminal import run_and_exit
from detector.datasets.discovery import find_splits
from detector.datasets.reader import read_for_training
from detector.media.photos import read_image
from detector.media.picture import Still
from detector.models.letterbox import Letterbox
from detector.ops.decode import METADATA_KEY, HeadSpec
from detector.system.files import write_bytes
from training.int8.graph import metadata_of
from training.int8.quantise import quantised

app = typer.Typer(add_completion=False)


@app.command()
def quantise(model: Path, data: Path, out: Path, photos: int = 160) -> None:
    samples = read_for_training(data, find_splits(data)).samples
    head = HeadSpec.from_json(metadata_of(onnx.load(model))[METADATA_KEY])
    # Padded as in use: rounding errors in flat grey do not average out, so they must be seen to be cancelled.
    stills = (Still(read_image(sample.image)) for sample in samples[:: -(-len(samples) // photos)])
    padded = (Letterbox.top_left(still.size, head.size).apply([still]) for still in stills)
    batches = [torch.from_numpy(pixels).permute(0, 3, 1, 2).float() for pixels in padded]
    write_bytes(out, quantised(model, batches))


if __name__ == "__main__":
    run_and_exit(app)
