"""`python -m training.int8 MODEL.onnx DATA OUT.onnx`. It calibrates on DATA's training photos."""

from pathlib import Path

import typer

from detector.commands.terminal import run_and_exit
from detector.datasets.discovery import find_splits
from detector.datasets.reader import read_for_training
from detector.system.files import write_bytes
from training.int8.quantise import quantised

app = typer.Typer(add_completion=False)


@app.command()
def quantise(model: Path, data: Path, out: Path, photos: int = 160) -> None:
    write_bytes(out, quantised(model, read_for_training(data, find_splits(data)).samples, photos))


if __name__ == "__main__":
    run_and_exit(app)
