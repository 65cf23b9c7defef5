"""Writes version-1.tar.xz. Run it by its path, with a checkout of c1e48c8 as the working folder.

Everything in the archive is written by that commit's own code. To keep it small, each large tensor
then repeats its first values, so the models find nothing of use but always the same.
"""

import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

OLD = Path.cwd()
sys.path.insert(0, str(OLD))
os.environ["PYTHONPATH"] = str(OLD)
LOOKONCE = [sys.executable, "-P", "-m", "main"]


def stopped_run():
    from safetensors.torch import save_file
    from training.weights import read_file

    from tests.shapes import write_shapes

    write_shapes(Path("shapes"), train=8, val=2, side=48)
    process = subprocess.Popen([*LOOKONCE, "train", "shapes", "-o", "run", "--epochs", "12", "--size", "64"])
    while not Path("run/log.json").exists():
        time.sleep(0.01)
    Path("run/STOP").touch()
    process.wait()
    tensors, metadata = read_file(Path("run/checkpoint.safetensors"))
    for name, tensor in tensors.items():
        values = tensor.flatten()
        repeated = values[:8].repeat(len(values) // 8 + 1)[: len(values)].reshape(tensor.shape)
        tensors[name] = repeated / 4 if tensor.ndim > 1 else repeated.clone()
    for name in ("model.partial.onnx", "batch.jpg", "curves.png", "checkpoint.safetensors"):
        Path("run", name).unlink()
    save_file(tensors, "run/checkpoint.safetensors", metadata)
    subprocess.run(
        [sys.executable, "-P", "-m", "training.export", "run/checkpoint.safetensors", "own.onnx"],
        check=True,
    )


def detections():
    import detector

    found = detector.load("own.onnx", conf=0, max_boxes=5)("shapes/images/val/0.png").detections
    Path("expected.json").write_text(json.dumps(list(found)))


def settings_and_regions():
    from detector.following.regions import Region, save_regions

    from gui.preferences import Preferences

    regions = (Region("door", ((0.5, 0.1), (0.5, 0.9))), Region("mat", ((0.1, 0.1), (0.4, 0.1), (0.3, 0.9))))
    save_regions(regions, Path("regions.json"))
    os.environ["LOOKONCE_CONFIG"] = "config"
    preferences = Preferences(conf=0.4, blur=["person"], theme="dark", resolution=(640, 480))
    for source in ("Desk camera", "rtmp://host/live/front", "rtmp://host/live/back"):
        preferences.remember(source)
        preferences.keep_regions(source, regions[: 1 + ("back" in source)])
    preferences.save()


def folder_run():
    options = [
        "--detections",
        "boxes.csv",
        "--model",
        "own.onnx",
        "--conf",
        "0",
        "--regions",
        "regions.json",
    ]
    for photo in Path("shapes/images/val").iterdir():  # The ledger goes by times, and an archive rounds them.
        os.utime(photo, (1e9, 1e9))
    subprocess.run([*LOOKONCE, "annotate", "shapes/images/val", "-o", "boxed", *options], check=True)


if __name__ == "__main__":
    archive = Path(__file__).resolve().with_name("version-1.tar.xz")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        stopped_run()
        detections()
        settings_and_regions()
        folder_run()
        with tarfile.open(archive, "w:xz") as tar:
            tar.add(".")
