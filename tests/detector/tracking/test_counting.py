import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import detector
from detector.tracking.regions import Region, encode_regions, load_regions
from tests.helpers import secret
from tests.helpers.square import follow
from tests.helpers.support import lookonce, refusal, shared, succeeded

LINE = Region("door", ((0.5, 0.6), (0.5, 0.0)))
ZONE = Region("mat", ((0.4, 0), (0.6, 0), (0.6, 1), (0.4, 1)))
FLOOR = ((0.4, 0.4), (0.6, 0.4), (0.6, 1), (0.4, 1))
"""Under the square's centre, and round its feet."""


def crossings(results):
    return [(each.region, each.direction) for result in results for each in result.crossings]


def test_a_line_counts_each_direction_once_and_ignores_dithering():
    xs = [*range(140, 180, 4), *[179, 181] * 5, *range(184, 220, 4), *range(220, 140, -4)]
    results = follow(xs, regions=(LINE,))
    assert crossings(results) == [("door", "in"), ("door", "out")]
    assert results[-1].counts[0].totals == {("in", "person"): 1, ("out", "person"): 1}


def test_a_crossing_while_unseen_counts_but_passing_the_lines_end_does_not():
    assert crossings(follow(range(120, 240, 4), regions=(LINE,), missed=range(13, 18))) == [("door", "in")]
    assert crossings(follow(range(120, 240, 4), regions=(LINE,), y=150)) == []


def test_a_zone_counts_entering_presence_and_leaving():
    results = follow(range(100, 260, 4), regions=(ZONE,))
    assert crossings(results) == [("mat", "in"), ("mat", "out")]
    assert [results[at].counts[0].present for at in (0, 20, -1)] == [0, 1, 0]


def test_regions_survive_their_file(tmp_path):
    (tmp_path / "r.json").write_bytes(encode_regions([LINE, ZONE]))
    assert load_regions(tmp_path / "r.json") == (LINE, ZONE)


def test_a_new_zone_goes_by_the_feet_and_one_of_version_1_by_the_centre(tmp_path):
    stored = {"version": 1, "regions": [{"name": "old", "points": FLOOR}]}
    (tmp_path / "r.json").write_text(json.dumps(stored))
    regions = [Region("new", FLOOR), Region("chosen", FLOOR, "centre"), *load_regions(tmp_path / "r.json")]
    assert crossings(follow(range(100, 260, 4), regions=regions)) == [("new", "in"), ("new", "out")]


def test_a_region_counts_only_its_classes():
    regions = [Region(name, LINE.points, classes=(name,)) for name in ("Person", "dog")]
    assert crossings(follow(range(120, 240, 4), regions=regions)) == [("Person", "in")]


def test_an_object_with_two_labels_crosses_once():
    def twice(_, rows):
        return [*rows, [*np.add(rows[0][:4], 1), 0.8, 1]]

    assert crossings(follow(range(120, 240, 4), regions=[LINE], see=twice)) == [("door", "in")]


def test_an_object_that_never_scores_well_is_shown_and_counted():
    results = follow(range(120, 240, 4), regions=[LINE], see=lambda _, rows: [[*rows[0][:4], 0.26, 0]])
    assert all(len(result.detections) == 1 for result in results)
    assert crossings(results) == [("door", "in")]


@pytest.mark.parametrize(("missed", "seconds"), [((), 119 / 30), (range(31, 120), 1.0)])
def test_a_visit_that_never_leaves_is_lost_with_its_duration(missed, seconds):
    results = follow([180] * 120, regions=[ZONE], missed=missed)
    assert crossings(results) == [("mat", "in"), ("mat", "lost")]
    (lost,) = [each for result in results for each in result.crossings if each.direction == "lost"]
    assert lost.seconds == pytest.approx(seconds, abs=0.1)


@given(st.lists(st.integers(-12, 12), max_size=25), st.sets(st.integers(0, 25)))
def test_every_visit_ends(steps, missed):
    xs = np.cumsum([150, *steps]).clip(0, 360).tolist()
    (count,) = follow(xs, regions=[ZONE], missed=missed)[-1].counts
    assert count.total("in") == count.total("out") + count.total("lost")


def test_a_slow_recording_says_that_it_cannot_be_counted(tmp_path):
    (tmp_path / "r.json").write_bytes(encode_regions([LINE]))
    for rate in (1, 10):
        video = secret.write_video(tmp_path / f"{rate}.mp4", rate=rate)
        done = succeeded(lookonce("annotate", video, "--no-copy", "--regions", tmp_path / "r.json"))
        assert ("too slow to track and count" in done.stderr) == (rate == 1)


@pytest.mark.parametrize(
    ("regions", "options", "cause"),
    [
        ([LINE, LINE], [], "named 'door'"),
        ([Region("door", LINE.points, classes=("unicorn",))], [], "no class 'unicorn'"),
        ([Region("door", LINE.points, classes=("cat",))], ["--classes", "dog"], "leaves out"),
    ],
)
def test_what_would_count_wrongly_is_refused(regions, options, cause, tmp_path):
    (tmp_path / "r.json").write_bytes(encode_regions(regions))
    assert cause in refusal(
        lookonce("annotate", "sample", "--no-copy", "--regions", tmp_path / "r.json", *options)
    )


def test_crossings_on_campus_are_within_one_of_the_labels():
    truth = np.loadtxt(shared("data/video/campus.gt.txt"), delimiter=",")
    truth = truth[truth[:, 6] == 1]
    places = (0.3, 0.4, 0.5, 0.6, 0.7)
    lines = [Region(str(x), ((x, 0), (x, 1)), classes=("person",)) for x in places]
    counts = detector.load().annotate(shared("data/video/campus.mp4"), None, regions=lines).counts
    for x, count in zip(places, counts, strict=True):
        changes = []
        for track in np.unique(truth[:, 1]):
            lefts, widths = truth[truth[:, 1] == track][:, [2, 4]].T
            offsets = lefts + widths / 2 - x * count.picture_size[0]
            changes += np.diff(np.sign(offsets[np.abs(offsets) > 0.1 * widths])).tolist()
        assert abs(count.total("in") - changes.count(-2)) + abs(count.total("out") - changes.count(2)) <= 1
