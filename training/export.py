"""`python -m training.export WEIGHTS.safetensors MODEL.onnx` rebuilds a model from its weights."""

from pathlib import Path

import typer

from detector.commands.terminal import run_and_exit
from detector.models.yolo.export import export
from detector.models.yolo.weights import load_network

app = typer.Typer(add_completion=False)


@app.command()
def export_weights(weights: Path, model: Path) -> None:
    export(load_network(weights), model)


if __name__ == "__main__":
    run_and_exit(app)
