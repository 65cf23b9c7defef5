"""A reader accounts for everything in the folder, and never guesses between two meanings."""

import io
import json

import pytest
from PIL import Image

from detector.datasets.discovery import find_splits
from detector.datasets.reader import read_for_scoring, read_for_training
from detector.errors import UserError
from detector.media.photos import read_image

LINE = "0 0.25 0.5 0.3 0.6\n"
BOX = [20, 20, 80, 80]


def xml(name, box=(21, 21, 80, 80), more=""):
    corners = "".join(
        f"<{tag}>{value}</{tag}>" for tag, value in zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True)
    )
    return f"<annotation><object><name>{name}</name><bndbox>{corners}</bndbox>{more}</object></annotation>"


def coco(*file_names, **annotation):
    return json.dumps(
        {
            "images": [{"id": at, "file_name": name} for at, name in enumerate(file_names)],
            "categories": [{"id": 1, "name": "cat"}],
            "annotations": [{"image_id": 0, "category_id": 1, "bbox": [20, 20, 60, 60]} | annotation],
        }
    )


def studio(*annotations):
    def region(value):
        return {"original_width": 200, "original_height": 100, "value": value | {"rectanglelabels": ["cat"]}}

    results = [{"id": at, "result": [region(value)]} for at, value in enumerate(annotations)]
    return json.dumps([{"id": 1, "data": {"image": "/data/upload/1/0a1b2c3d-a.jpg"}, "annotations": results}])


@pytest.fixture
def folder(tmp_path):
    """Makes a folder from photos' names and from files' text."""

    def make(photos, files):
        root = tmp_path / "set"
        for name in (*photos.split(), *files):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            if name in files:
                (root / name).write_text(files[name], encoding="utf-8")
            else:
                Image.new("RGB", (200, 100)).save(root / name)
        return root

    return make


def objects(dataset):
    return [
        (sample.image.parent.name, dataset.names[class_id], box.round(3).tolist())
        for sample in dataset.samples
        for class_id, box in zip(sample.class_ids, sample.boxes, strict=True)
    ]


TURNED = [("set", "cat", [90, 10, 110, 90])]
ANGLE = "<attributes><attribute><name>rotation</name><value>90</value></attribute></attributes>"
READ = {
    "previews": (
        "JPEGImages/a.jpg AnnotationsVisualization/a.jpg",
        {"Annotations/a.xml": xml("cat")},
        [("JPEGImages", "cat", BOX)],
    ),
    "a class called mask": ("mask/a.jpg none/a.jpg", {"mask/a.xml": xml("cat")}, [("mask", "cat", BOX)]),
    "only a count": (
        "images/a.jpg",
        {"data.yaml": "val: images\nnc: 2", "labels/a.txt": LINE},
        [("images", "0", BOX)],
    ),
    "no class list": ("a.jpg", {"a.txt": LINE}, [("set", "0", BOX)]),
    "numbered classes": (
        "a.jpg",
        {"a.txt": LINE, "classes.txt": "# mine\n0 cat\n1 dog"},
        [("set", "cat", BOX)],
    ),
    "images listed": (
        "images/a.jpg images/b.jpg",
        {"data.yaml": "val: [images/a.jpg]\nnames: [cat]", "labels/a.txt": LINE},
        [("images", "cat", BOX)],
    ),
    "escaped names": (
        "images/café.jpg images/b.jpg",
        {"classes.txt": "cat", "labels/caf%C3%A9.txt": LINE, "labels/b.jpg.txt": LINE},
        [("images", "cat", BOX)] * 2,
    ),
    "data.yaml over a stray": (
        "images/a.jpg",
        {"data.yaml": "val: images\nnames: [cat]", "labels/a.txt": LINE, "old/a.xml": xml("dog")},
        [("images", "cat", BOX)],
    ),
    "two formats that agree": (
        "a.jpg",
        {"a.txt": LINE, "classes.txt": "cat", "a.xml": xml("cat")},
        [("set", "cat", BOX)],
    ),
    "a list over a folder": (
        "train/a.jpg val/a.jpg",
        {"classes.txt": "cat", "train/a.txt": LINE, "val/a.txt": LINE, "val.txt": "train/a.jpg"},
        [("train", "cat", BOX)],
    ),
    "turned in COCO": (
        "a.jpg",
        {"a.json": coco("a.jpg", bbox=[60, 40, 80, 20], attributes={"rotation": 90})},
        TURNED,
    ),
    "turned in VOC": ("a.jpg", {"a.xml": xml("cat", (61, 41, 140, 60), ANGLE)}, TURNED),
    "turned in Label Studio": (
        "a.jpg",
        {"p.json": studio({"x": 55, "y": 10, "width": 40, "height": 20, "rotation": 90})},
        TURNED,
    ),
    "a CVAT track": (
        "images/frame_000003.PNG",
        {
            "annotations.xml": '<annotations><track label="cat">'
            '<box frame="3" xtl="20" ytl="20" xbr="80" ybr="80"/>'
            '<box frame="4" outside="1"/></track></annotations>'
        },
        [("images", "cat", BOX)],
    ),
    "a labelme circle": (
        "a.jpg",
        {
            "a.json": json.dumps(
                {
                    "imagePath": "a.jpg",
                    "shapes": [{"label": "cat", "shape_type": "circle", "points": [[50, 50], [50, 80]]}],
                }
            )
        },
        [("set", "cat", BOX)],
    ),
}


@pytest.mark.parametrize(("photos", "files", "expected"), READ.values(), ids=READ)
def test_read(photos, files, expected, folder):
    assert objects(read_for_scoring(folder(photos, files))) == expected


YOLO = {"labels/a.txt": LINE}
REFUSED = {
    "box outside": ("a.jpg", {"a.xml": xml("cat", (1000, 1000, 1500, 1400))}, r"a\.xml.*outside"),
    "fractions for pixels": ("a.jpg", {"a.json": coco("a.jpg", bbox=[0.1, 0.1, 0.2, 0.2])}, "fractions"),
    "count and names": (
        "images/a.jpg",
        YOLO | {"data.yaml": "val: images\nnc: 3\nnames: [a, b]"},
        "nc is 3.*2 names",
    ),
    "missing split": (
        "images/a.jpg",
        YOLO | {"data.yaml": "train: images\nval: holdout/images\nnames: [a]"},
        "holdout/images",
    ),
    "missing split, moved": (
        "images/a.jpg",
        YOLO | {"data.yaml": "train: /old/images\nval: /old/holdout/images\nnames: [a]"},
        "holdout/images",
    ),
    "two class lists": (
        "images/a.jpg",
        YOLO | {"data.yaml": "val: images\nnames: [cat, dog]", "labels/classes.txt": "dog\ncat"},
        r"data\.yaml and .*classes\.txt",
    ),
    "two photos": ("a.jpg a.png", {"a.txt": LINE, "classes.txt": "cat"}, r"a\.jpg or for .*a\.png"),
    "two label files": (
        "images/a.jpg",
        YOLO | {"images/a.txt": LINE * 2, "classes.txt": "cat"},
        r"images.a\.txt and .*labels.a\.txt",
    ),
    "two formats": (
        "a.jpg",
        {"a.txt": LINE, "classes.txt": "cat", "a.xml": xml("dog")},
        r"a\.txt or .*a\.xml",
    ),
    "another folder's photo": ("south/1.jpg north/2.jpg", {"a.json": coco("north/1.jpg")}, "in no folder"),
    "another split's photo": ("train/1.jpg val/2.jpg", {"val.json": coco("1.jpg", "2.jpg")}, "in no folder"),
    "one photo twice": ("1.jpg", {"a.json": coco("north/1.jpg", "south/1.jpg")}, "twice"),
    "two annotators": (
        "a.jpg",
        {"p.json": studio(*({"x": x, "y": 1, "width": 9, "height": 9} for x in (1, 9)))},
        "0 and 1 differ",
    ),
}


@pytest.mark.parametrize(("photos", "files", "cause"), REFUSED.values(), ids=REFUSED)
def test_refused(photos, files, cause, folder):
    with pytest.raises(UserError, match=cause):
        read_for_scoring(folder(photos, files))


def test_giving_a_file_settles_a_disagreement(folder):
    root = folder(*REFUSED["two formats"][:2])
    assert [objects(read_for_scoring(root / name))[0][1] for name in ("a.txt", "a.xml")] == ["cat", "dog"]


def test_labels_without_an_image_are_named_and_not_given_to_a_namesake(folder):
    files = {
        "classes.txt": "cat",
        "README.txt": "Hello",
        "labels/south/2.txt": LINE,
        "labels/north/1.txt": LINE,
    }
    dataset = read_for_scoring(folder("images/south/1.jpg images/south/2.jpg", files))
    assert "2 images, 1 box, 1 class" in dataset.title
    assert [note.replace("\\", "/") for note in dataset.notes] == [
        "Not used, 1 label file: labels/north/1.txt."
    ]


def test_darknets_lists_are_the_splits(folder):
    files = {f"data/obj/{n}.txt": LINE for n in range(4)} | {
        "data/train.txt": "data/obj/0.jpg\ndata/obj/1.jpg\ndata/obj/2.jpg",
        "data/test.txt": "data/obj/3.jpg",
        "data/obj.names": "cat",
        "data/obj.data": "classes = 1\ntrain = data/train.txt\nvalid = data/test.txt\nnames = data/obj.names",
    }
    root = folder(" ".join(f"data/obj/{n}.jpg" for n in range(4)), files)
    for path in (root, root / "data", root / "data/obj.data"):
        assert [sample.image.stem for sample in read_for_scoring(path).samples] == ["3"]
        assert len(read_for_training(path, find_splits(path)).samples) == 3


def test_the_only_split_is_trained_on_whatever_it_is_called(folder):
    root = folder("JPEGImages/a.jpg", {"Annotations/a.xml": xml("cat"), "ImageSets/Main/default.txt": "a"})
    assert read_for_training(root, find_splits(root)).split == "default"


def test_a_jpeg_without_its_end_marker_is_read_and_one_that_is_cut_is_not(photo, tmp_path):
    Image.fromarray(photo).save(content := io.BytesIO(), "JPEG")
    for name, kept in (("whole.jpg", None), ("unmarked.jpg", -2), ("cut.jpg", -3000)):
        (tmp_path / name).write_bytes(content.getvalue()[:kept])
    assert (read_image(tmp_path / "unmarked.jpg") == read_image(tmp_path / "whole.jpg")).all()
    with pytest.raises(UserError, match="damaged"):
        read_image(tmp_path / "cut.jpg")
