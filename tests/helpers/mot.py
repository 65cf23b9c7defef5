"""Scoring people in the MOT clips, with TrackEval as the judge of IDF1."""

import numpy as np

from detector.datasets.dataset import Dataset, Label, Sample
from detector.detections import Detections
from detector.evaluation.scoring import score
from detector.ops.boxes import iou

CLIPS = {"street-720p": ("street-1080p.gt.txt", 1.5), "campus": ("campus.gt.txt", 1.0)}


def _frames(folder, clip, detections):
    """For each frame: true ids, true boxes, and the people found less those on an ignored row."""
    name, scale = CLIPS[clip]
    rows = np.loadtxt(folder / name, delimiter=",")
    counted = rows[:, 6] == 1
    if clip != "campus":
        counted &= (rows[:, 7] == 1) & (rows[:, 8] >= 0.25)
    boxes = np.hstack([rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6]]) / scale
    for number, found in enumerate(detections, start=1):
        here = rows[:, 0] == number
        people = found[found.class_ids == found.names.index("person")]
        if here.any():
            overlaps = iou(people.boxes, boxes[here])
            people = people[~((overlaps.max(axis=1) > 0.5) & ~counted[here][overlaps.argmax(axis=1)])]
        yield rows[here & counted, 1].astype(int), boxes[here & counted], people


def idf1(folder, clip, detections):
    from trackeval.metrics import Identity

    frames = list(_frames(folder, clip, detections))
    data = {"similarity_scores": [iou(boxes, people.boxes) for _, boxes, people in frames]}
    for side, ids in (("gt", [f[0] for f in frames]), ("tracker", [f[2].track_ids for f in frames])):
        known = np.unique(np.concatenate(ids))
        data[f"{side}_ids"] = [np.searchsorted(known, each) for each in ids]
        data[f"num_{side}_ids"], data[f"num_{side}_dets"] = len(known), sum(map(len, ids))
    return 100 * Identity({"PRINT_CONFIG": False}).eval_sequence(data)["IDF1"]


def person_ap50(folder, clip, detections):
    frames = list(_frames(folder, clip, detections))
    samples = [Sample.of(folder, (0, 0), [Label(box, 0) for box in boxes]) for _, boxes, _ in frames]
    people = [Detections(p.boxes, p.scores, np.zeros(len(p), int), ("person",)) for _, _, p in frames]
    return 100 * score(Dataset(folder, "MOT", clip, ("person",), samples), people).overall.coco_ap50
