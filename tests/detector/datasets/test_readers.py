"""One small data set, saved in the ways that people save it, must always read the same."""

import json

import numpy as np
import pytest
from PIL import Image

from detector.datasets.discovery import find_splits
from detector.datasets.reader import read_for_scoring, read_for_training
from detector.errors import UserError
from detector.media.photos import read_image
from tests.helpers.support import shared

NAMES = ["chat", "狗"]
EXPECTED = {"été": [("chat", [20, 10, 60, 50]), ("狗", [100, 40, 180, 90])], "empty": []}
YOLO = "0 0.2 0.3 0.2 0.4\n1 0.7 0.65 0.4 0.5\n"
YAML = f"val: images/val\nnames: {NAMES}\n"
VOC = """<annotation>
<size><width>200</width><height>100</height></size>
<object><name>chat</name>
<bndbox><xmin>21</xmin><ymin>11</ymin><xmax>60</xmax><ymax>50</ymax></bndbox></object>
<object><name>狗</name><part><name>ear</name></part>
<bndbox><xmin>101.0</xmin><ymin>41</ymin><xmax>180</xmax><ymax>90</ymax></bndbox></object>
</annotation>
"""
AS_SAVED = {
    "clean": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "blank lines": lambda text: text.replace("\n", "  \n\n"),
    "no last line end": str.rstrip,
}


def write(root, files, images="images/val", suffix=".jpg"):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    (root / images).mkdir(parents=True, exist_ok=True)
    for stem in EXPECTED:
        Image.new("RGB", (200, 100)).save(root / images / f"{stem}{suffix}")
    (root / images / "._été.jpg").write_bytes(b"macOS")
    return root


def coco(prefix="", ids=(0, 7), **first):
    return json.dumps(
        {
            "images": [
                {"id": n, "file_name": f"{prefix}{stem}.jpg", "width": 200, "height": 100}
                for n, stem in enumerate(EXPECTED)
            ],
            "categories": [{"id": each, "name": name} for each, name in zip(ids, NAMES, strict=True)],
            "annotations": [
                {"id": 1, "image_id": 0, "category_id": ids[0], "bbox": [20, 10, 40, 40]} | first,
                {
                    "id": 2,
                    "image_id": 0,
                    "category_id": ids[1],
                    "segmentation": [[100, 40, 180, 40, 150, 90]],
                },
            ],
        },
        indent=1,
        ensure_ascii=False,
    )


def content(path):
    dataset = read_for_scoring(path)
    return {
        sample.image.stem: [
            (dataset.names[c], box.round(4).tolist())
            for c, box in zip(sample.class_ids, sample.boxes, strict=True)
        ]
        for sample in dataset.samples
    }


@pytest.mark.parametrize("saved", AS_SAVED.values(), ids=AS_SAVED)
@pytest.mark.parametrize(
    ("files", "images"),
    [
        ({"data.yaml": YAML, "labels/val/été.txt": YOLO}, "images/val"),
        ({"classes.txt": "chat\n狗\n", "été.txt": YOLO}, "."),
        ({"Annotations/été.xml": VOC, "ImageSets/Main/val.txt": "été\nempty\n"}, "JPEGImages"),
        ({"valid/été.xml": VOC}, "valid"),
        ({"annotations/instances_val2017.json": coco()}, "val2017"),
    ],
    ids=["yolo", "yolo beside", "voc", "voc beside", "coco"],
)
def test_each_format_however_it_was_saved(files, images, saved, tmp_path):
    assert (
        content(write(tmp_path, {name: saved(text) for name, text in files.items()}, images, ".JPG"))
        == EXPECTED
    )


@pytest.mark.parametrize(
    "labels",
    [
        YOLO.replace(" ", "\t"),
        YOLO.replace(" ", ","),
        YOLO.replace(" ", ", "),
        YOLO.replace(".", ","),
        YOLO.replace(".", ",").replace(" ", ";"),
        "0.0 0.2 0.3 0.2 0.4 0.97\n1 0.5 0.4 0.9 0.4 0.75 0.9\n",
    ],
)
def test_yolo_separators_scores_and_polygons(labels, tmp_path):
    assert content(write(tmp_path, {"data.yaml": YAML, "Labels/Val/ÉTÉ.TXT": labels})) == EXPECTED


@pytest.mark.parametrize(
    "entry",
    [
        "val: ../valid/images",
        r"val: C:\Users\someone\pets\valid\images",
        "path: /content/pets\nval: valid/images",
        "Val: [valid/images]",
        "val: list.txt",
    ],
)
def test_yolo_paths_from_elsewhere(entry, tmp_path):
    files = {
        "data.yaml": f"{entry}\nnames:\n  1: 狗\n  0: chat",
        "valid/labels/été.txt": YOLO,
        "list.txt": "./valid/images/été.jpg\nD:\\x\\valid\\images\\empty.jpg",
    }
    assert content(write(tmp_path / "pets", files, "valid/images") / "data.yaml") == EXPECTED


def test_a_missing_split_is_not_replaced_by_other_images(tmp_path):
    with pytest.raises(UserError, match="which is not there"):
        content(
            write(
                tmp_path,
                {"data.yaml": f"val: valid/images\nnames: {NAMES}", "labels/été.txt": YOLO},
                "images",
            )
        )


def test_stray_xml_does_not_make_a_data_set_voc(tmp_path):
    assert (
        content(write(tmp_path, {"data.yaml": YAML, "labels/val/été.txt": YOLO, "project.xml": "<a/>"}))
        == EXPECTED
    )


def test_class_names_that_yaml_would_take_for_other_things(tmp_path):
    write(tmp_path, {"data.yaml": "val: images/val\nnames: [no, 007]", "labels/val/été.txt": YOLO})
    assert read_for_scoring(tmp_path).names == ("no", "007")


@pytest.mark.parametrize(
    ("prefix", "images"), [("", "a"), ("", "a/pictures"), ("", "photos/2027"), ("C:\\old\\", "photos")]
)
def test_coco_images_beside_the_file_or_its_parent(prefix, images, tmp_path):
    assert (
        content(write(tmp_path, {"a/labels.json": coco(prefix, ids=("3", 1))}, images) / "a/labels.json")
        == EXPECTED
    )


def test_coco_images_of_one_name_are_taken_from_the_right_split_or_refused(tmp_path):
    for folder in ("train", "val"):
        write(tmp_path, {"annotations/val.json": coco(), "annotations/other.json": coco()}, folder)
    assert read_for_scoring(tmp_path).samples[0].image.parent.name == "val"
    with pytest.raises(UserError, match="could both be"):
        read_for_scoring(tmp_path / "annotations/other.json")


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_labels_drawn_without_exif_turn_with_the_photo(orientation, tmp_path):
    write(tmp_path, {"a.json": coco()}, ".")
    image, exif = Image.new("RGB", (200, 100)), Image.Exif()
    image.paste("white", (20, 10, 60, 50))
    exif[0x0112] = orientation
    image.save(tmp_path / "été.jpg", exif=exif)
    sample = read_for_scoring(tmp_path).samples[0]
    rows, columns = np.nonzero(read_image(sample.image)[..., 0] > 127)
    assert sample.size == (100, 200)
    assert sample.boxes[0].tolist() == [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


@pytest.mark.parametrize(
    ("name", "text", "report"),
    [
        ("labels/val/été.txt", YOLO + "\n5 .1 .1 .1 .1", r"été.txt, line 4: class 5 is not"),
        ("labels/val/été.txt", "0 40 30 40 40", r"été.txt, line 1: coordinates must be fractions"),
        ("labels/val/été.txt", "0 .1 .1 nan .1", r"été.txt, line 1"),
        ("labels/val/été.txt", "0 .1 .1", r"été.txt, line 1: 2 coordinates"),
        ("labels/val/été.txt", "chat .1 .1 .1 .1", r"été.txt, line 1: 'chat"),
        ("data.yaml", 'names: [a]\nval: "C:\\Users"', r"data.yaml, line 2"),
        ("été.xml", VOC.replace("180", "wide"), r"été.xml, line 6: xmax is 'wide'"),
        ("été.xml", VOC.replace("</size>", ""), r"été.xml, line 7: not valid XML"),
        ("a.json", coco(category_id=99), r"a.json, annotation 1 .*category_id 99"),
        ("a.json", coco(bbox=[1, 2, -3, 4]), r"a.json, annotation 1 .*bbox"),
        ("a.json", coco().replace('"chat"', "null"), r"a.json, .*category 0 has no name"),
        ("a.json", coco()[:-9], r"a.json, line \d+: not valid JSON"),
    ],
)
def test_a_bad_label_is_reported_with_its_place(name, text, report, tmp_path):
    with pytest.raises(UserError, match=report):
        read_for_scoring(write(tmp_path, {"data.yaml": YAML, name: text}))


def test_real_data_sets_and_their_splits():
    roboflow, bccd, voc = (shared(f"data/{name}") for name in ("roboflow-export", "bccd", "voc07-test"))
    assert sum(len(read().samples) for read in find_splits(roboflow).values()) == 14
    assert len(read_for_training(bccd, find_splits(bccd)).samples) == 292
    assert read_for_scoring(bccd).split == "test"
    for split in (None, "test"):
        with pytest.raises(UserError, match="test"):
            read_for_training(voc, find_splits(voc), split)
