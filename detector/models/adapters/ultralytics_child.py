"""The only code that imports Ultralytics, always in a child process.

Importing it changes thread counts, Qt's plugin path and `torch.save`, and by default it
unpickles anything, runs pip and sends telemetry.
"""

import os
import shutil
import tempfile
from pathlib import Path

from detector.errors import UserError
from detector.system import child
from detector.system.failures import describe
from detector.system.files import atomic


def download(name: str) -> Path:
    from ultralytics.utils.downloads import GITHUB_ASSETS_NAMES, attempt_download_asset

    if name not in GITHUB_ASSETS_NAMES:
        raise UserError(
            f"There is no file {name}, and Ultralytics has no model of that name. Try yolo11n.pt."
        )
    try:
        return Path(attempt_download_asset(name)).resolve(strict=True)
    except OSError:
        raise UserError(
            f"Could not download {name}. Check the connection, or give the path of a copy."
        ) from None


def export(weights: str) -> Path:
    from ultralytics import YOLO

    from detector.models.adapters.ultralytics_graph import quickened

    try:
        # Ultralytics writes beside the weights, and reads meaning into their name.
        model = YOLO(shutil.copyfile(weights, "weights.pt"))
        if model.task not in ("detect", "segment", "pose"):
            raise UserError(f"{weights} is a model for the task {model.task}. Give a detection model.")
        exported = Path(model.export(format="onnx", dynamic=True, simplify=False, device="cpu"))
    except UserError:
        raise
    except Exception as error:  # A file may fail to load or trace in any way.
        reason = describe(error).replace("weights.pt", "it").partition(". ")[0]
        raise UserError(
            f"Could not open {weights} safely ({reason}). Give an ONNX export of it instead."
        ) from None
    return quickened(exported)


def main(job: str, source: str, destination: str) -> None:
    source, home = source if job == "download" else str(Path(source).resolve()), Path.cwd()
    with atomic(Path(destination).resolve()) as temporary, tempfile.TemporaryDirectory() as scratch:
        os.environ.update(
            YOLO_OFFLINE="1", YOLO_AUTOINSTALL="false", ULTRALYTICS_SAFE_LOAD="1", YOLO_CONFIG_DIR=scratch
        )
        os.chdir(scratch)
        try:
            shutil.copyfile((download if job == "download" else export)(source), temporary)
        finally:
            os.chdir(home)


if __name__ == "__main__":
    child.serve(main)
