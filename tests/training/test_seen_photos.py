"""A score is on photos that the model has not seen."""

import json
import shutil

import pytest
from PIL import Image

from tests.helpers.shapes import write_shapes
from tests.helpers.support import lookonce, refusal, succeeded


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Thirty photos with no split, and a run on them that holds three out."""
    root = tmp_path_factory.mktemp("seen")
    data = write_shapes(root / "data", train=30, val=0)
    (data / "data.yaml").write_text("train: images/train\nnames: [disc, square, triangle]")
    succeeded(lookonce("train", data, "-o", root / "run", "--epochs", 1, "--size", 64))
    return data, root / "run"


def scored(tmp_path, *arguments):
    done = succeeded(lookonce(*arguments, "--json", tmp_path / "f.json", "--overwrite"))
    return json.loads((tmp_path / "f.json").read_bytes())["images"], done.stdout


def test_they_are_left_out_unless_the_training_split_is_asked_for(trained, tmp_path):
    data, run = trained
    images, said = scored(tmp_path, "compare", data, "-m", run, "-m", run / "checkpoint.safetensors")
    assert (images, "27 images that" in said) == (3, True)
    images, said = scored(tmp_path, "compare", data, "-m", run, "-m", run, "--split", "train")
    assert (images, "no measure of new photos" in said, "cannot show" in said) == (30, True, True)


def test_they_are_known_when_renamed_and_saved_again_and_by_a_later_run(trained, tmp_path):
    data, run = trained
    other = write_shapes(tmp_path / "other", train=4, val=2, seed=1)
    for photo in (data / "images/train").iterdir():
        with Image.open(photo) as image:
            image.resize((288, 288)).save(other / f"images/val/copy-{photo.stem}.jpg", quality=85)
        shutil.copyfile(data / f"labels/train/{photo.stem}.txt", other / f"labels/val/copy-{photo.stem}.txt")
    succeeded(lookonce("train", other, "-o", tmp_path / "later", "--start", run, "--epochs", 1, "--size", 64))
    assert scored(tmp_path, "evaluate", other, "-m", tmp_path / "later", "--split", "val")[0] == 2 + 3

    (other / "data.yaml").write_text("test: images/train\nnames: [disc, square, triangle]")
    assert "Nothing labelled is left" in refusal(lookonce("evaluate", other, "-m", tmp_path / "later"))
