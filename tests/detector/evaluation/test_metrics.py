import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from detector.datasets.dataset import Dataset, Label, Sample
from detector.datasets.formats.coco import read_results
from detector.datasets.reader import read_for_scoring
from detector.evaluation.bootstrap import paired_difference, resampled_ap
from detector.evaluation.diagnosis import diagnose
from detector.evaluation.model_result import predict
from detector.evaluation.scoring import score
from detector.ops.matching import agree
from detector.pipeline.job import Job
from detector.settings import SCORING
from tests.helpers.coco_oracle import pycocotools_figures, write_case
from tests.helpers.support import found, lookonce, shared, succeeded


def assert_equal_to_pycocotools(annotations, results, tmp_path):
    succeeded(lookonce("evaluate", annotations, "--results", results, "--json", tmp_path / "ours.json"))
    ours, theirs = (
        json.loads((tmp_path / "ours.json").read_text(encoding="utf-8")),
        pycocotools_figures(annotations, results),
    )
    assert {key: ours[key] for key in theirs} == pytest.approx(theirs, abs=1e-9)


@pytest.mark.parametrize("seed", range(25))
def test_coco_equals_pycocotools_on_generated_cases(seed, tmp_path):
    assert_equal_to_pycocotools(*write_case(tmp_path, seed), tmp_path)


def test_coco_equals_pycocotools_on_real_predictions(nano, tmp_path):
    annotations = shared("data/coco-val/annotations.json")
    dataset = read_for_scoring(annotations)
    image_ids, category_ids = list(dataset.image_rows), list(dataset.class_ids)
    results = [
        {
            "image_id": int(image),
            "category_id": int(category_ids[c]),
            "bbox": [x1, y1, x2 - x1, y2 - y1],
            "score": s,
        }
        for image, each in zip(
            image_ids, predict(Job((nano,), SCORING), dataset, np.ones(80, bool)), strict=True
        )
        for ((x1, y1, x2, y2), s, _, _), c in zip(each, each.class_ids, strict=True)
    ]
    (tmp_path / "results.json").write_text(json.dumps(results))
    assert_equal_to_pycocotools(annotations, tmp_path / "results.json", tmp_path)


def at(x, width=10):
    return [x, 0, x + width, 10]


def scored(*images):
    """Each image is its labels, and rows for `found`."""
    samples = [Sample.of(Path(), (999, 10), labels) for labels, _ in images]
    return score(Dataset(Path(), "", "", ("person", "dog"), samples), [found(rows) for _, rows in images])


def test_voc_worked_by_hand():
    # Four objects. By falling score: right, a second hit, right, background, right.
    # Precision is 1, 2/3 and 3/5 at recall 1/4, 2/4 and 3/4.
    first = [Label(at(0), 0), Label(at(50), 0)], [[*at(0), 0.9, 0], [*at(1), 0.8, 0], [*at(50), 0.2, 0]]
    second = [Label(at(0), 0), Label(at(50), 0)], [[*at(0), 0.7, 0], [*at(200), 0.6, 0]]
    evaluation = scored(first, second)
    assert evaluation.overall.voc12_map == pytest.approx((1 + 2 / 3 + 3 / 5) / 4)
    assert evaluation.overall.voc07_map == pytest.approx((3 * 1 + 3 * 2 / 3 + 2 * 3 / 5 + 3 * 0) / 11)
    assert (evaluation.overall.precision, evaluation.overall.recall) == (2 / 4, 2 / 4)
    assert (evaluation.best_f1, evaluation.best_f1_conf) == pytest.approx((2 / 3, 0.2))


def test_voc_ignores_difficult_objects_and_averages_over_classes():
    labels = [
        Label(at(0), 0),
        Label(at(50), 0, difficult=True),
        Label(at(99), 0, difficult=True),
        Label(at(0), 1),
    ]
    evaluation = scored((labels, [[*at(50), 0.9, 0], [*at(0), 0.8, 0]]))
    assert [row.voc07_map for row in evaluation.classes.values()] == [1, 0]
    assert evaluation.overall.voc12_map == 0.5


def test_voc_gives_a_second_hit_no_second_choice_but_coco_does():
    overall = scored(([Label(at(0), 0), Label(at(2), 0)], [[*at(0), 0.9, 0], [*at(0), 0.8, 0]])).overall
    assert (overall.voc12_map, overall.coco_ap50) == (0.5, 1)


def test_each_kind_of_error_is_counted():
    labels = [Label(at(x), 0) for x in (0, 50, 100, 150)]
    rows = [[*at(0), 0.9, 0], [*at(0), 0.8, 0], [*at(50), 0.7, 1], [*at(106), 0.6, 0], [*at(300), 0.5, 0]]
    evaluation = scored((labels, rows))
    assert evaluation.overall.errors == dict.fromkeys(
        ("wrong class", "loose box", "duplicate", "background", "missed"), 1
    )
    assert evaluation.mistakes.confusion.tolist() == [[1, 1, 2], [0, 0, 0], [3, 0, 0]]


@pytest.mark.parametrize(
    ("rows", "verdict"),
    [
        ([[*at(x), 0.9, 0] for x in (0, 50, 100)], "no errors"),
        ([[*at(x, 6), 0.9, 0] for x in (0, 50, 100)], "loose boxes"),
        ([[*at(0), 0.9, 0]], "too timid"),
        ([[*at(x), 0.9, 1] for x in (0, 50, 100)], "confuses classes"),
        ([], "misses objects"),
    ],
)
def test_diagnosis(rows, verdict):
    assert diagnose(scored(([Label(at(x), 0) for x in (0, 50, 100)], rows)).overall).verdict == verdict


def test_a_resampled_ap_is_the_ap_of_the_resampled_data(tmp_path):
    annotations, results = write_case(tmp_path, 0, most_predictions=20)
    dataset, random = read_for_scoring(annotations, with_images=False), np.random.default_rng(0)
    detections = [replace(each, scores=random.random(len(each))) for each in read_results(results, dataset)]
    drawn = [0, 0, 0, 2, 3, 3, 6, 7]
    expected = score(dataset.subset(drawn, ""), [detections[row] for row in drawn]).overall.coco_ap
    assert resampled_ap(score(dataset, detections), np.bincount(drawn)[None] * 1.0) == pytest.approx(
        [expected]
    )


def test_the_bootstrap_tells_a_real_difference_from_chance():
    def finding(hits):
        return scored(*(([Label(at(0), 0)], [[*at(0), 0.9, 0]] * (n in hits)) for n in range(60)))

    half = finding(range(30))
    assert not paired_difference(half, finding(range(28, 60)), 60).real
    better = paired_difference(half, finding(range(42)), 60)
    assert better.real
    assert better.low < 0.2 < better.high


def test_agreement_aligns_names_and_passes_over_classes_that_one_model_lacks():
    first = found([[*at(0), 0.9, 0], [*at(50), 0.9, 0], [*at(99), 0.9, 1]], ("sofa", "unicorn"))
    agreement = agree(first, found([[*at(1), 0.9, 1], [*at(50), 0.9, 0]], ("dog", "couch")))
    assert agreement.paired.tolist() == [0]
    assert [only.tolist() for only in agreement.only] == [[False, True, False], [False, False]]
