import numpy as np
import pytest

import detector
from detector.drawing.compose import compose_rgb
from detector.media.picture import Frame, Still
from detector.pipeline.job import Job
from detector.pipeline.run import run_video
from tests.helpers import mot
from tests.helpers.square import follow
from tests.helpers.support import ScriptedModel, needs, shared


def test_an_id_survives_missed_frames_and_one_odd_label():
    def odd_label(index, rows):
        return [[*rows[0][:5], 1]] if index == 20 else rows

    results = follow(range(0, 120, 4), track=True, missed=range(10, 16), see=odd_label)
    assert {(each.track, each.label) for result in results for each in result.detections} == {(1, "person")}
    assert len(results[-1].trails[0]) > 5


def test_tracked_boxes_shake_less():
    noise = np.random.default_rng(0).normal(0, 2, (40, 4))

    def shaky(index, rows):
        return [[*(rows[0][:4] + noise[index]), 0.9, 0]]

    raw, tracked = (
        [r.detections.boxes[0] for r in follow([99] * 40, track=on, see=shaky)] for on in (False, True)
    )
    assert np.diff(tracked, axis=0).std() < 0.6 * np.diff(raw, axis=0).std()


def test_blur_follows_an_object_through_missed_frames_even_if_its_class_is_hidden():
    xs = range(0, 160, 4)
    results = follow(xs, blur=("person",), missed=range(5, 40), classes="dog", fast=True)
    detail = [
        np.abs(np.diff(compose_rgb([r])[50:90, x : x + 40].astype(int), axis=1)).max()
        for r, x in zip(results, xs, strict=True)
    ]
    assert max(detail[:15]) < 40
    assert detail[-1] > 100


def test_fast_carries_boxes_with_the_picture_and_says_so():
    xs = range(0, 120, 4)
    results = follow(xs, fast=True)
    assert 0.5 < np.mean([result.carried for result in results]) < 0.9
    assert [result.detections.boxes[0, 0] for result in results] == pytest.approx(list(xs), abs=1)


def test_fast_looks_again_at_a_cut_and_seldom_at_a_still_scene():
    frames = (Frame(Still(np.full((90, 160, 3), 200 * (n >= 31), np.uint8)), n, n / 30) for n in range(40))
    seen = [
        r.frame
        for (r,) in run_video(Job.of([ScriptedModel(lambda _: [])], fast=True), frames)
        if not r.carried
    ]
    assert 31 in seen
    assert len(seen) <= 6


@needs("trackeval")
@pytest.mark.parametrize(("clip", "peer"), [("street-720p", 65.9), ("campus", 67.0)])
def test_tracks_people_at_least_as_well_as_yolo_track(clip, peer):
    folder = shared("data/video")
    results = detector.load().video(folder / f"{clip}.mp4", track=True)
    assert mot.idf1(folder, clip, [result.detections for result in results]) >= peer


@pytest.mark.parametrize("clip", mot.CLIPS)
def test_fast_costs_at_most_two_points(clip):
    folder, model = shared("data/video"), detector.load()
    every, fast = (
        mot.person_ap50(folder, clip, [r.detections for r in model.video(folder / f"{clip}.mp4", fast=on)])
        for on in (False, True)
    )
    assert fast >= every - 2
