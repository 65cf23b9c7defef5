import numpy as np
import pytest
from PyQt6.QtGui import QDesktopServices

from detector.media.sources import Video, parse_source
from detector.tracking.regions import Region, load_regions
from gui.watch.region_dialog import RegionDialog
from tests.helpers import secret
from tests.helpers.support import lookonce, read_table, succeeded
from tests.helpers.window import click, double_click, drag, frame

LINE = Region("door", ((0.6, 0.02), (0.6, 0.5)))


def table(window):
    counts = window.sidebar.counts
    rows = map(counts.topLevelItem, range(counts.topLevelItemCount()))
    return [" ".join(map(row.text, range(counts.columnCount()))).split() for row in rows]


def surveyed(window):
    return window.surveyor.survey and window.surveyor.survey.finished and not window.surveyor.running


def test_the_window_counts_as_the_command_does_whatever_is_played(paused, until, answer, tmp_path):
    assert paused.surveyor.survey is None
    paused.regions.line.trigger()
    click(paused, *LINE.points)
    paused.regions.zone.trigger()
    click(paused, (0.1, 0.1), (0.4, 0.1), (0.3, 0.9), (0.1, 0.1))
    assert paused.sidebar.track.isChecked()
    until(lambda: surveyed(paused))
    for command, name in ((paused.regions.save, "r.json"), (paused.exports.counts, "window.csv")):
        answer(tmp_path / name)
        command.trigger()
    line, zone = load_regions(tmp_path / "r.json")
    np.testing.assert_allclose(line.points, LINE.points, atol=0.003)
    assert (len(zone.points), zone.anchor) == (3, "bottom")

    options = ["--regions", tmp_path / "r.json", "--counts", tmp_path / "command.csv"]
    printed = succeeded(lookonce("annotate", "sample", "--no-copy", *options)).stdout
    printed = [line.split() for line in printed.strip().splitlines()[2:-1] if line.strip()]
    assert printed[:2] == [["line", "1", "1", "1"], ["cat", "1", "1"]]
    assert table(paused) != printed
    paused.sidebar.whole_file.click()
    assert table(paused) == printed
    paused.sidebar.whole_file.click()
    paused.session.player.seek(paused.session.player.duration - 0.01)
    until(lambda: table(paused) == printed)
    until(lambda: (tmp_path / "window.csv").exists())
    assert read_table(tmp_path / "window.csv") == read_table(tmp_path / "command.csv")


def test_a_line_is_reshaped_moved_named_limited_and_removed(paused, until):
    paused.session.set_marks((LINE, Region("other", ((0.1, 0.9), (0.3, 0.9)))))
    drag(paused, (0.6, 0.5), (0.6, 0.8))
    drag(paused, (0.6, 0.4), (0.8, 0.5))
    np.testing.assert_allclose(paused.session.regions[0].points, [(0.8, 0.12), (0.8, 0.9)], atol=0.005)

    double_click(paused, (0.8, 0.5))
    (dialog,) = paused.findChildren(RegionDialog)
    for name, classes, complaint in (("other", "", "named 'other'"), ("gate", "kat", "no class 'kat'")):
        dialog.name.setText(name)
        dialog.classes.setText(classes)
        dialog.buttons.accepted.emit()
        assert complaint in dialog.complaint.text()
    dialog.classes.setText("cat, Dog")
    dialog.buttons.accepted.emit()
    assert (paused.session.regions[0].name, paused.session.regions[0].classes) == ("gate", ("cat", "Dog"))

    paused.regions.edit.aboutToShow.emit()
    paused.regions.edit.actions()[1].trigger()
    paused.findChildren(RegionDialog)[-1].remove.click()
    assert [region.name for region in paused.session.regions] == ["gate"]


def test_a_zone_for_a_class_that_the_model_lacks_says_so(paused):
    paused.session.set_marks((LINE, Region("pen", LINE.points, classes=("unicorn",))))
    assert "lacks a class of pen" in paused.banner.message.text()
    assert paused.session.job.regions == (LINE,)


def test_a_key_jumps_to_the_next_appearance_and_a_marked_stretch_is_exported(
    open_window, use_model, until, answer, tmp_path, monkeypatch
):
    use_model(secret.spotter())
    window = open_window(Video(secret.write_video(tmp_path / "late.mp4", appears=12)))
    window.session.player.step(forward=False)
    window.session.player.seek(0)
    until(lambda: frame(window) == 0 and window.moments.next.isEnabled())
    window.moments.next.trigger()
    until(lambda: frame(window) == 12 and surveyed(window))
    ((start, end, _),) = window.transport.timeline.lanes[0].bars
    assert (start, end) == pytest.approx((0.6, 2.0))

    window.moments.mark_start.trigger()
    window.session.player.seek(1.0)
    until(lambda: frame(window) == 20)
    window.moments.mark_end.trigger()
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    for command, name in ((window.exports.copy, "part.mp4"), (window.exports.report, "part.html")):
        answer(tmp_path / name)
        command.trigger()
    until(lambda: (tmp_path / "part.mp4").exists() and opened)
    assert list(map(secret.shows, secret.frames_of(tmp_path / "part.mp4"))) == [True] * 9
    assert "9 frames" in (tmp_path / "part.html").read_text(encoding="utf-8")


def test_live_counts_are_exported_with_their_open_visits(open_window, until, camera, answer, tmp_path):
    window = open_window(parse_source(0))
    window.session.set_marks((Region("all", ((0, 0), (1, 0), (1, 1), (0, 1)), classes=("cat",)),))
    until(lambda: ["cat", "1", "0", "0", "1"] in table(window) and window.exports.counts.isEnabled())
    answer(tmp_path / "c.csv")
    window.exports.counts.trigger()
    assert [row["direction"] for row in read_table(tmp_path / "c.csv")] == ["in", "lost"]
