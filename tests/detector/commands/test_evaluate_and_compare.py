import json
import re

import pytest

from detector.media.sources import SAMPLE
from tests.helpers.support import lookonce, needs, refusal, shared, succeeded


def figures(tmp_path, *arguments):
    done = succeeded(lookonce(*arguments, "--json", tmp_path / "f.json", "--overwrite"))
    return json.loads((tmp_path / "f.json").read_text(encoding="utf-8")), done.stdout


@pytest.mark.parametrize(
    ("data", "model", "key", "expected"),
    [
        ("coco-val", "nano", "coco_ap", 21.9),
        ("voc07-test", "nano", "voc07_map", 76.0),
        pytest.param("coco-val", "peers/yolo11n.pt", "coco_ap", 28.1, marks=needs("ultralytics")),
    ],
)
def test_published_accuracy(data, model, key, expected, tmp_path):
    options = () if model == "nano" else ("--model", shared(model), "--size", 416)
    result, _ = figures(tmp_path, "evaluate", shared(f"data/{data}"), *options)
    assert 100 * result[key] == pytest.approx(expected, abs=0.4)


@pytest.fixture(params=["yolo", "coco"])
def labelled(request, tmp_path):
    arguments = "--format", request.param, "--classes", "cat,person", "--conf", 0.5, "--every", 0.2
    succeeded(lookonce("label", "sample", "-o", tmp_path / "data", *arguments))
    return tmp_path / "data"


def test_an_exported_data_set_is_marked_and_reads_back(labelled, tmp_path):
    assert all("Model-labelled by nano" in file.read_text(encoding="utf-8") for file in labelled.glob("*.*"))
    result, _ = figures(tmp_path, "evaluate", labelled, "--split", "train")
    assert (result["images"], set(result["classes"])) == (36, {"cat", "person"})
    assert min(result[key] for key in ("coco_ap50", "voc07_map", "voc12_map", "recall")) > 0.95
    assert "already exists" in refusal(lookonce("label", "sample", "-o", labelled))


def test_unknown_classes_are_reported_and_not_scored_as_zero(labelled, tmp_path):
    for file in labelled.glob("*.*"):
        file.write_text(re.sub(r"\bcat\b", "<b>[red]moggy", file.read_text(encoding="utf-8")))
    result, printed = figures(tmp_path, "evaluate", labelled, "--report", tmp_path / "r.html")
    assert result["coco_ap50"] > 0.95
    assert result["unscored_classes"] == ["<b>[red]moggy"]
    assert "no such class: <b>[red]moggy" in printed
    assert "&lt;b&gt;[red]moggy" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_no_class_in_common_is_refused(shapes):
    assert "knows none of the classes" in refusal(lookonce("evaluate", shapes))


def assert_self_contained(page, *sections):
    text = page.read_text(encoding="utf-8")
    assert all(section in text for section in sections)
    assert all(address.startswith("data:") for address in re.findall(r'(?:src|href)="([^"]*)', text))


def test_compare_on_a_data_set(tmp_path):
    succeeded(lookonce("label", "sample", "-o", tmp_path / "data", "--every", 0.3))
    result, printed = figures(
        tmp_path,
        "compare",
        tmp_path / "data",
        "--split",
        "train",
        "-m",
        "nano-float",
        "--report",
        tmp_path / "r.html",
    )
    (gap,), (first, second) = result["coco_ap_differences"], result["models"]
    assert gap["value"] == pytest.approx(second["coco_ap"] - first["coco_ap"])
    assert "95% interval" in printed
    assert not gap["real"]
    for text in (printed, (tmp_path / "r.html").read_text(encoding="utf-8")):
        assert "labels are model-labelled" in text
        assert "is real" not in text
    assert_self_contained(
        tmp_path / "r.html", "Speed against", "Gains and losses", "Confusion matrix", "Worst disagreements"
    )


def test_compare_on_a_video(tmp_path):
    result, _ = figures(
        tmp_path, "compare", SAMPLE, "-m", "nano", "-m", "nano-float", "--report", tmp_path / "r.html"
    )
    assert result["frames"] == 240
    assert 0.8 < result["agreement"] < 1
    assert_self_contained(tmp_path / "r.html", "Agreement over time", "Worst disagreements")
