"""A random data set, written as each tool writes it, reads back as exactly its boxes."""

import json
import random
from pathlib import PurePosixPath
from urllib.parse import quote
from xml.sax.saxutils import escape, quoteattr

import pytest
import yaml
from PIL import Image

from detector.datasets.reader import read_for_scoring

ODD_NAMES = ["cat", "#", ",", "A", "a", "no", "007", "狗", "traffic light", "a&b", "<b>", "=1+1", "it's", "1"]
FOLDERS = ["", "north", "south", "north/gate", "día 1", "photos"]
STEMS = ["1", "2", "a.b", "été", "img[1]", "x y"]


def random_set(chance):
    """Class names, and for each image's path its size and its objects. Names repeat between folders."""
    names = chance.sample(ODD_NAMES, chance.randint(1, 6))
    images = {}
    for folder, stem in chance.sample([(f, s) for f in FOLDERS for s in STEMS], chance.randint(2, 10)):
        width, height = chance.randrange(60, 200, 4), chance.randrange(60, 200, 4)
        objects = []
        for _ in range(chance.randint(0 if images else 1, 3)):
            x1, x2 = sorted(chance.sample(range(width + 1), 2))
            y1, y2 = sorted(chance.sample(range(height + 1), 2))
            objects.append((chance.choice(names), (x1, y1, x2, y2)))
        images[PurePosixPath(folder, stem + chance.choice([".jpg", ".png", ".JPG"]))] = (
            (width, height),
            objects,
        )
    return names, images


def each_file(images, folder, suffix, content):
    return {f"{folder}/{path.with_suffix(suffix)}": content(path, *images[path]) for path in images}


def yolo_files(names, images, folder):
    def lines(_, size, objects):
        (w, h), text = size, ""
        for name, (x1, y1, x2, y2) in objects:
            x, y = (x1 + x2) / 2, (y1 + y2) / 2
            text += f"{names.index(name)} {x / w} {y / h} {(x2 - x1) / w} {(y2 - y1) / h}\n"
        return text

    return each_file(images, folder, ".txt", lines)


def ultralytics(names, images):
    description = yaml.safe_dump(
        {"path": "../datasets/pets", "val": "images/val", "names": dict(enumerate(names))}
    )
    return "images/val", {"data.yaml": description, **yolo_files(names, images, "labels/val")}


def cvat_ultralytics(names, images):
    files = {
        "data.yaml": yaml.safe_dump({"path": ".", "Validation": "Validation.txt", "names": names}),
        "Validation.txt": "".join(f"data/images/Validation/{path}\n" for path in images),
    }
    return "images/Validation", files | yolo_files(names, images, "labels/Validation")


def darknet(names, images):
    files = {
        "obj.data": f"classes = {len(names)}\ntrain = data/train.txt\nnames = data/obj.names\n",
        "obj.names": "\n".join(names),
        "train.txt": "".join(f"data/obj_train_data/{path}\n" for path in images),
    }
    return "obj_train_data", files | yolo_files(names, images, "obj_train_data")


def label_studio_yolo(names, images):
    notes = json.dumps({"categories": [{"id": at, "name": name} for at, name in enumerate(names)]})
    return "images", {
        "classes.txt": "\n".join(names),
        "notes.json": notes,
        **yolo_files(names, images, "labels"),
    }


def labelimg_yolo(names, images):
    return "holiday", {"saved/classes.txt": "\n".join(names), **yolo_files(names, images, "saved")}


def voc_xml(path, size, objects):
    text = f"<annotation><filename>{path.name}</filename>"
    text += f"<size><width>{size[0]}</width><height>{size[1]}</height></size>"
    for name, (x1, y1, x2, y2) in objects:
        corners = f"<xmin>{x1 + 1}</xmin><ymin>{y1 + 1}</ymin><xmax>{x2}</xmax><ymax>{y2}</ymax>"
        text += f"<object><name>{escape(name)}</name><bndbox>{corners}</bndbox></object>"
    return text + "</annotation>"


def voc_beside(_, images):
    return ".", each_file(images, ".", ".xml", voc_xml)


def voc_folders(_, images):
    return "JPEGImages", each_file(images, "Annotations", ".xml", voc_xml)


def voc_listed(names, images):
    listing = {"ImageSets/Main/default.txt": "".join(f"{path.with_suffix('')}\n" for path in images)}
    return "JPEGImages", voc_folders(names, images)[1] | listing


def coco(names, images):
    content = {
        "categories": [{"id": 3 * at, "name": name} for at, name in enumerate(names)],
        "images": [
            {"id": at, "file_name": str(p), "width": w, "height": h}
            for at, (p, ((w, h), _)) in enumerate(images.items())
        ],
        "annotations": [
            {"image_id": at, "category_id": 3 * names.index(name), "bbox": [x1, y1, x2 - x1, y2 - y1]}
            for at, (_, objects) in enumerate(images.values())
            for name, (x1, y1, x2, y2) in objects
        ],
    }
    return "images/default", {"annotations/instances_default.json": json.dumps(content)}


def cvat(_, images):
    text = "<annotations><version>1.1</version><meta/>"
    for path, ((width, height), objects) in images.items():
        text += f'<image name={quoteattr(str(path))} subset="default" width="{width}" height="{height}">'
        for name, (x1, y1, x2, y2) in objects:
            text += f'<box label={quoteattr(name)} xtl="{x1}" ytl="{y1}" xbr="{x2}" ybr="{y2}"/>'
        text += "</image>"
    return "images", {"annotations.xml": text + "</annotations>"}


def labelme(_, images):
    def content(path, size, objects):
        shapes = [
            {"label": n, "points": [[x2, y1], [x1, y2]], "shape_type": "rectangle"}
            for n, (x1, y1, x2, y2) in objects
        ]
        return json.dumps(
            {"shapes": shapes, "imagePath": path.name, "imageWidth": size[0], "imageHeight": size[1]}
        )

    return ".", each_file(images, ".", ".json", content)


def createml(_, images):
    def content(path, _, objects):
        boxes = [
            {
                "label": name,
                "coordinates": {"x": (x1 + x2) / 2, "y": (y1 + y2) / 2, "width": x2 - x1, "height": y2 - y1},
            }
            for name, (x1, y1, x2, y2) in objects
        ]
        return json.dumps([{"image": path.name, "verified": False, "annotations": boxes}])

    return ".", each_file(images, ".", ".json", content)


def label_studio(_, images):
    tasks = []
    for path, ((w, h), objects) in images.items():
        regions = []
        for name, (x1, y1, x2, y2) in objects:
            value = {
                "x": 100 * x1 / w,
                "y": 100 * y1 / h,
                "width": 100 * (x2 - x1) / w,
                "height": 100 * (y2 - y1) / h,
            }
            regions.append(
                {"original_width": w, "original_height": h, "value": value | {"rectanglelabels": [name]}}
            )
        address = f"/data/local-files/?d={quote(f'mine/{path}')}"
        tasks.append({"data": {"image": address}, "annotations": [{"result": regions}]})
    return "mine", {"project-1.json": json.dumps(tasks)}


WRITERS = [
    *(ultralytics, cvat_ultralytics, darknet, label_studio_yolo, labelimg_yolo),
    *(voc_beside, voc_folders, voc_listed, coco, cvat, labelme, createml, label_studio),
]


@pytest.mark.parametrize("write", WRITERS)
def test_exactly_the_boxes_that_were_written(write, tmp_path):
    for seed in range(12):
        names, images = random_set(random.Random(seed))
        folder, files = write(names, images)
        root = tmp_path / str(seed)
        for name in (*files, *(f"{folder}/{path}" for path in images)):
            (root / name).parent.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (root / name).write_text(text, encoding="utf-8")
        for path, (size, _) in images.items():
            Image.new("RGB", size).save(root / folder / path)

        dataset = read_for_scoring(root)
        read = {
            PurePosixPath(sample.image.relative_to(root / folder).as_posix()): [
                (dataset.names[class_id], tuple(box.round(4)))
                for class_id, box in zip(sample.class_ids, sample.boxes, strict=True)
            ]
            for sample in dataset.samples
        }
        assert read == {path: objects for path, (_, objects) in images.items()}, f"seed {seed}"
        assert not dataset.notes
