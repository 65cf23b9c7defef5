import json
import re
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
import torch
import yaml

from detector.models.catalogue import NANO_ONNX, NANO_WEIGHTS
from detector.models.loader import load_model
from detector.models.runs import RunFolder
from detector.models.yolo.weights import load_network
from detector.ops.decode import HeadSpec
from detector.system import child
from tests.helpers.shapes import NAMES, write_shapes
from tests.helpers.support import lookonce, posix_only, refusal, shared, start_lookonce, succeeded, wait_for
from tests.training.test_assignment_and_loss import setting
from training.anchors import cluster, coverage
from training.data.splits import load_data
from training.loss.grid import Grid, flatten
from training.loss.yolo_loss import loss_parts
from training.recipe import Recipe
from training.run.checkpoint import read_checkpoint
from training.run.pretrained import first_network

TINY = ("--size", 64, "--device", "cpu")


def evaluated(data, model, tmp_path, *options):
    succeeded(lookonce("evaluate", data, "--model", model, "--json", tmp_path / "score.json", *options))
    return json.loads((tmp_path / "score.json").read_text(encoding="utf-8"))


def test_the_classic_recipe_learns_shapes(tmp_path):
    data = write_shapes(tmp_path / "shapes", train=160, val=40)
    succeeded(
        lookonce("train", data, "-o", tmp_path / "run", "--recipe", "classic", "--size", 160, "--epochs", 16)
    )
    assert evaluated(data, tmp_path / "run/model.onnx", tmp_path)["coco_ap50"] > 0.8
    assert {"batch.jpg", "curves.png", "log.json"} <= {path.name for path in (tmp_path / "run").iterdir()}


def test_a_run_that_was_too_short_says_so_and_nothing_else(shapes, tmp_path):
    printed = succeeded(lookonce("train", shapes, "-o", tmp_path / "run", "--epochs", 1, *TINY)).stdout
    assert "Next: train longer, with more --epochs." in printed
    assert "--conf" not in printed


def test_a_short_run_on_coco_keeps_what_the_weights_know(tmp_path):
    coco = shared("data/coco-train")
    photos = sorted((coco / "images").rglob("*.*"))[::6]
    (tmp_path / "train.txt").write_text("\n".join(map(str, photos)), encoding="utf-8")
    names = yaml.safe_load((coco / "data.yaml").read_bytes())["names"]
    (tmp_path / "data.yaml").write_text(yaml.safe_dump({"train": "train.txt", "names": names}))
    succeeded(lookonce("train", tmp_path / "data.yaml", "-o", tmp_path / "run", "--epochs", 1, "--size", 416))
    # The weights that it starts from score 20.3 at this size.
    assert evaluated(shared("data/coco-val"), tmp_path / "run", tmp_path)["coco_ap"] > 0.193


@pytest.fixture(scope="module")
def unbroken(shapes, tmp_path_factory):
    """A command, and the tensors that it ends with."""
    arguments, run = ("train", shapes, "--epochs", 12, *TINY), RunFolder(tmp_path_factory.mktemp("whole"))
    succeeded(lookonce(*arguments, "-o", run.path))
    return arguments, read_checkpoint(run.checkpoint)[1]


@pytest.mark.parametrize("ending", [pytest.param("interrupt", marks=posix_only), "kill"])
def test_a_resumed_run_ends_as_an_unbroken_one_does(ending, unbroken, shapes, tmp_path):
    arguments, whole = unbroken
    run = RunFolder(tmp_path / "broken")
    process = start_lookonce(*arguments, "-o", run.path)
    wait_for(run.read_log)
    process.send_signal(signal.SIGINT) if ending == "interrupt" else process.kill()
    process.communicate()
    assert not run.model.exists()
    assert run.partial_model.exists() == (ending == "interrupt")
    succeeded(lookonce("train", shapes, "-o", run.path, "--resume", "--device", "cpu"))
    torch.testing.assert_close(read_checkpoint(run.checkpoint)[1], whole)


def test_a_run_is_never_overwritten_and_its_checkpoint_opens_as_a_model(shapes, tmp_path):
    arguments = ("train", shapes, "-o", tmp_path / "run", "--epochs", 1, "--start", "nothing", *TINY)
    succeeded(lookonce(*arguments))
    assert "is not empty" in refusal(lookonce(*arguments))
    assert "is finished" in refusal(lookonce(*arguments, "--resume"))
    assert load_model(tmp_path / "run/checkpoint.safetensors").info.names == NAMES
    (tmp_path / "run/model.onnx").unlink()
    assert "--resume keeps it" in refusal(lookonce(*arguments, "--resume", "--batch", 4))
    other = write_shapes(tmp_path / "other", train=24, val=2, seed=1)
    assert "not the data" in refusal(lookonce("train", other, "-o", tmp_path / "run", "--resume"))


def test_a_diverging_run_stops_with_the_cause_and_a_sound_checkpoint(shapes, tmp_path):
    done = lookonce("train", shapes, "-o", tmp_path / "run", "--epochs", 5, "--rate", 1e12, *TINY)
    assert "lower --rate" in refusal(done)
    assert all(
        tensor.isfinite().all()
        for tensor in read_checkpoint(tmp_path / "run/checkpoint.safetensors")[1].values()
    )
    assert not (tmp_path / "run/model.onnx").exists()


def test_two_processes_share_a_run(shapes, tmp_path):
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr",
        "127.0.0.1",
        "--nproc-per-node",
        "2",
        "--no-python",
    ]
    command = child.command(
        "main", "train", shapes, "-o", tmp_path / "run", "--epochs", "4", "--stream", *map(str, TINY)
    )
    done = succeeded(
        subprocess.run([*torchrun, *command], env=child.environment(), capture_output=True, text=True)
    )
    state, _ = read_checkpoint(tmp_path / "run/checkpoint.safetensors")
    assert (state.step, state.images_seen) == (6, 96)
    assert done.stdout.count("The model is") == 1


def test_a_timm_backbone_with_designed_anchors(shapes, tmp_path):
    design = succeeded(
        lookonce(
            "anchors", shapes, "--recipe", "classic", "--count", 2, "--size", 64, "--plot", tmp_path / "a.png"
        )
    )
    options = design.stdout.splitlines()[-1].split()
    succeeded(
        lookonce(
            "train",
            shapes,
            "-o",
            tmp_path / "run",
            "--epochs",
            1,
            "--backbone",
            "resnet18",
            "--start",
            "nothing",
            *options,
        )
    )
    network = load_network(tmp_path / "run/checkpoint.safetensors")
    assert network.backbone_name == "resnet18"
    assert [side for anchor in network.head_spec.anchors[0] for side in anchor] == list(
        map(float, re.split("[x,]", options[-1]))
    )


def test_k_means_finds_the_shapes_that_made_the_boxes():
    random, true = np.random.default_rng(0), np.array([[10, 30], [60, 20], [150, 150]])
    sides = random.choice(true, 600) * random.uniform(0.9, 1.1, (600, 2))
    np.testing.assert_allclose(cluster(sides, 3), true, rtol=0.03)
    assert coverage(sides, cluster(sides, 1))[0] < 0.6 < 0.85 < coverage(sides, true)[0]


@torch.no_grad()
def test_fine_tuning_keeps_classes_of_the_same_name_even_with_new_anchors(photo):
    pretrained = load_network(NANO_WEIGHTS)
    anchors = tuple(((3 * stride, 5 * stride),) for stride in (8, 16, 32))
    network = first_network(
        HeadSpec(("moggy", "Sofa"), 128, (8, 16, 32), anchors, 5), pretrained, None, False
    ).eval()
    images = torch.tensor(photo[None, :128, :128]).permute(0, 3, 1, 2).float()
    (old, old_grid), (new, new_grid) = (
        (flatten(each(images))[0], Grid(each.head_spec, 128)) for each in (pretrained, network)
    )
    slots = torch.arange(len(old))
    torch.testing.assert_close(
        new[:, [4, 6]], old[:, [4, 5 + pretrained.head_spec.names.index("couch")]], atol=1e-3, rtol=0
    )
    torch.testing.assert_close(new_grid.decode(new, slots), old_grid.decode(old, slots), atol=0.05, rtol=0)


def test_validation_is_held_out_where_training_would_have_seen_it(tmp_path):
    root = write_shapes(tmp_path, train=30, val=1)
    (root / "data.yaml").write_text(
        "train: images/train\nval: images/train\nnames: [disc, square, triangle, unused]"
    )
    data = load_data(root, None, 100)
    train, validation = ({sample.image for sample in each.samples} for each in (data.train, data.validation))
    assert (len(train), len(validation), train & validation) == (27, 3, set())
    assert data.train.names == NAMES


def test_the_loss_compiles_to_one_graph():
    arguments = (*setting("modern", [[30, 20, 90, 100]]), Recipe())
    torch.testing.assert_close(
        torch.compile(loss_parts, backend="eager", fullgraph=True)(*arguments), loss_parts(*arguments)
    )


def test_a_short_run_trains_although_getting_ready_took_its_minutes(shapes, tmp_path):
    printed = succeeded(lookonce("train", shapes, "-o", tmp_path / "run", "--minutes", 0.02, *TINY)).stdout
    assert "Getting ready left too little" in printed
    assert RunFolder(tmp_path / "run").read_log()[-1]["step"] > 0


def test_a_run_is_as_fast_as_nano_until_its_model_is_replaced(nano, shapes, tmp_path, monkeypatch):
    monkeypatch.setattr("training.run.int8_model._MOST_AP50_LOST", 2)
    run = RunFolder(tmp_path / "run")
    succeeded(lookonce("train", shapes, "-o", run.path, "--epochs", 1, *TINY))
    fast = load_model(run.model)
    assert (fast.info.runtime, fast.info.names) == (nano.info.runtime, NAMES)
    assert fast.info.seen_photos is not None
    succeeded(lookonce("export", run.path, "-o", tmp_path / "e.onnx", "--int8"))
    shutil.copyfile(NANO_ONNX, run.model)
    assert load_model(run.model).info.names == nano.info.names


def test_an_8_bit_model_that_loses_accuracy_is_not_kept(shapes, tmp_path, monkeypatch):
    monkeypatch.setattr("training.run.int8_model._MOST_AP50_LOST", -2)
    printed = succeeded(lookonce("train", shapes, "-o", tmp_path / "run", "--epochs", 1, *TINY)).stdout
    assert "stays in float" in printed
    assert [path.name for path in (tmp_path / "run").glob("*.onnx")] == ["model.onnx"]
    assert "no 8-bit copy" in refusal(
        lookonce("export", tmp_path / "run", "-o", tmp_path / "e.onnx", "--int8")
    )
