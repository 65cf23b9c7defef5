"""Blur, judged by the pixels of everything that is written."""

import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from detector.drawing.canvas import Canvas
from detector.evaluation.video_comparison import compare_on_video
from detector.export.annotate import Outputs, annotate, claim_outputs
from detector.export.labelling import label
from detector.media.sources import Video
from detector.pipeline.job import Job
from detector.pipeline.live.blur_areas import follow_area
from detector.report.output import ReportFiles
from detector.system.outputs import Claims
from detector.system.progress import Progress
from detector.tracking.blur import areas_to_blur
from detector.tracking.regions import encode_regions, load_regions
from tests.helpers import secret
from tests.helpers.support import ScriptedModel, found, lookonce, refusal, shared, succeeded


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return Video(secret.write_video(tmp_path_factory.mktemp("secret") / "secret.mp4"))


def write(video, job, **paths):
    with Claims() as claims:
        return annotate(video, job, claim_outputs(claims, Outputs(**paths), video), Progress())


@pytest.mark.parametrize("blur", [None, "person"])
def test_the_copy_the_reports_and_a_data_set_show_it_only_without_blur(blur, video, tmp_path):
    job = Job.of([secret.spotter()], blur=blur)
    write(video, job, copy=tmp_path / "copy.mp4", report=tmp_path / "report.html")
    label(video, tmp_path / "data", job, Progress())
    # One of the two sees nothing, and its side must be blurred all the same.
    pair = Job.of([ScriptedModel(lambda _: [], name="blind"), secret.spotter()], blur=blur)
    with Claims() as claims:
        files = ReportFiles(None, claims.file(tmp_path / "pair.html"))
        files.write(compare_on_video(video, pair, Progress()))

    for pictures in (
        secret.frames_of(tmp_path / "copy.mp4"),
        secret.photos_in(tmp_path / "report.html"),
        secret.photos_in(tmp_path / "pair.html"),
        [np.array(Image.open(path)) for path in (tmp_path / "data").rglob("*.jpg")],
    ):
        assert pictures
        assert any(map(secret.shows, pictures)) == (blur is None)


def test_it_is_hidden_before_the_model_first_finds_it(video, tmp_path):
    job = Job.of([secret.spotter(from_left=40 + 2 * 8)], blur="person", boxes=False)
    summary = write(video, job, copy=tmp_path / "copy.mp4")
    assert not any(map(secret.shows, secret.frames_of(tmp_path / "copy.mp4")))
    assert [(each.reason, each.time) for each in summary.to_check] == [
        ("first", pytest.approx(8 / secret.RATE))
    ]


def test_without_boxes_nothing_but_the_blur_differs(video, tmp_path):
    write(video, Job.of([secret.spotter()], blur="person", boxes=False, track=True), copy=tmp_path / "c.mp4")
    assert np.abs(np.array(secret.frames_of(tmp_path / "c.mp4")).astype(int) - 128).max() < 45


def test_a_gap_is_listed_for_review_at_a_frame_inside_it(video):
    sees = secret.spotter().see

    def blinks(picture):
        return [row for row in sees(picture) if not 40 + 2 * 15 <= row[0] < 40 + 2 * 20]

    summary = write(video, Job.of([ScriptedModel(blinks)], blur="person"))
    assert [(each.reason, each.time) for each in summary.to_check] == [
        ("gap", pytest.approx(17 / secret.RATE))
    ]


def test_the_soft_edge_lies_outside_the_box():
    pixels = np.random.default_rng(0).integers(0, 2, (300, 300, 1), np.uint8).repeat(3, axis=2) * 255
    Canvas.on_rgb(pixels, (300, 300)).blur([100, 100, 200, 200])
    detail = np.abs(np.diff(pixels[100:200, :, 0].astype(int), axis=0)).mean(axis=0)
    assert detail[100:200].max() < 3
    assert 10 < detail[96] < 0.8 * detail[50]


def test_someone_who_is_mostly_behind_another_is_not_suppressed():
    areas = areas_to_blur(found([[100, 0, 200, 200, 0.9, 0], [125, 0, 225, 200, 0.5, 0]]), (640, 480))
    assert areas.boxes[:, 0].min() <= 100
    assert areas.boxes[:, 2].max() >= 225


def test_a_drawn_area_is_followed_for_its_seconds_and_honoured_by_the_command(video, tmp_path):
    box = np.array([40, 80, 40 + secret.SIDE, 80 + secret.SIDE]) / (secret.SIZE * 2)
    area = follow_area(video.path, secret.SIZE, box, 0.0, 1.0, Progress())
    (tmp_path / "r.json").write_bytes(encode_regions([area]))
    assert load_regions(tmp_path / "r.json") == (area,)
    options = ["--regions", tmp_path / "r.json", "--no-boxes", "-o", tmp_path / "copy.mp4"]
    succeeded(lookonce("annotate", video.path, *options))
    showing = [bool(secret.shows(each)) for each in secret.frames_of(tmp_path / "copy.mp4")]
    assert showing == [False] * 21 + [True] * 19


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--blur", ""], "names no class"),
        (["--blur", "face"], "no class 'face'"),
        (["--no-boxes"], "what to blur"),
    ],
)
def test_what_would_give_a_sharp_copy_is_refused(options, cause, video, tmp_path):
    assert cause in refusal(lookonce("annotate", video.path, *options, "-o", tmp_path / "copy.mp4"))
    assert not list(tmp_path.glob("copy*"))


def test_a_model_that_fails_leaves_no_finished_copy(video, tmp_path):
    sees = secret.spotter().see
    model = ScriptedModel(lambda picture: sees(picture) if model.calls < 30 else 1 / 0)
    with pytest.raises(ZeroDivisionError):
        write(video, Job.of([model], blur="person"), copy=tmp_path / "copy.mp4")
    assert not (tmp_path / "copy.mp4").exists()


def test_few_heads_stay_sharp_in_a_real_crowd(tmp_path):
    clip, copy = shared("data/video/street-720p.mp4"), tmp_path / "copy.mp4"
    succeeded(lookonce("annotate", clip, "--blur", "person", "--no-boxes", "-o", copy))
    judge = [
        sys.executable,
        shared("tools/sharp-heads"),
        clip,
        copy,
        shared("data/video/street-1080p.gt.txt"),
    ]
    figures = json.loads(subprocess.check_output(judge).splitlines()[-1])
    assert figures["sharp"] <= 1.5
    assert figures["sharp_from_80_px"] <= 0.1
    assert figures["picture_blurred"] <= 50
