import re

import numpy as np
import pytest

from detector.tracking.regions import Region, encode_regions
from tests.helpers.media import beep_time, ffmpeg, frame_times, pictures, read_rows
from tests.helpers.support import lookonce, read_table, refusal, succeeded

_FLASH = "color=black:s=160x120:r=25:d=6,geq=lum='if(gte(T,4),235,16)':cb=128:cr=128"
_BEEP = "aevalsrc='if(gte(t,4),sin(2*PI*880*t)/2,0)':d=6:s=44100"


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "aac"), ("a.mkv", "pcm_s16le"), ("a.ts", "mp2")])
def test_a_stretch_keeps_its_sound_in_step(name, codec, tmp_path):
    source, copy = tmp_path / name, tmp_path / "copy.mp4"
    ffmpeg("-f", "lavfi", "-i", _FLASH, "-f", "lavfi", "-i", _BEEP, "-c:v", "libx264", "-c:a", codec, source)
    succeeded(lookonce("annotate", source, "--start", "0:02.9", "--end", "5", "-o", copy))
    times = frame_times(copy)
    flash = times[np.argmax(pictures(copy).mean(axis=(1, 2, 3)) > 128)]
    assert flash == pytest.approx(1.1, abs=0.06)
    assert beep_time(copy) == pytest.approx(flash, abs=0.03)
    assert len(times) == pytest.approx(2.1 * 25, abs=1)


def test_records_of_a_stretch_are_those_of_the_whole_file(tmp_path):
    for name, options in (("whole", []), ("part", ["--start", "1", "--end", "2"])):
        succeeded(
            lookonce("annotate", "sample", "--no-copy", "--detections", tmp_path / f"{name}.jsonl", *options)
        )
    assert read_rows(tmp_path / "part.jsonl") == read_rows(tmp_path / "whole.jsonl")[30:60]


@pytest.mark.parametrize("options", [["--start", "99"], ["--start", "2", "--end", "1"], ["--end", "soon"]])
def test_a_stretch_that_holds_nothing_is_refused(options, tmp_path):
    assert refusal(lookonce("annotate", "sample", "-o", tmp_path / "copy.mp4", *options))
    assert not list(tmp_path.glob("copy*"))


def test_the_report_stands_alone_agrees_with_the_counts_and_keeps_names_as_text(tmp_path):
    name = "<script>$x^$ & co"
    regions = [Region(name, ((0.6, 0), (1, 0), (1, 1), (0.6, 1)), classes=("cat",))]
    (tmp_path / "r.json").write_bytes(encode_regions(regions))
    outputs = ["--no-copy", "--report", tmp_path / "r.html", "--counts", tmp_path / "c.csv"]
    succeeded(
        lookonce(
            "annotate", "sample", "--regions", tmp_path / "r.json", "--end", "3", "--blur", "cup", *outputs
        )
    )
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert re.findall(r"<h2>(.*?)</h2>", page) == [
        "Totals",
        "Occupancy over time",
        "Dwell times",
        "Heat map",
        "Blur review: moments to check",
        "Moments of each class",
    ]
    assert "<script" not in page
    assert all(address.startswith("data:") for address in re.findall(r'\bsrc="(.*?)"', page))
    directions = [row["direction"] for row in read_table(tmp_path / "c.csv")]
    totals = " ".join(str(directions.count(each)) for each in ("in", "out", "lost"))
    assert "in" in directions
    assert f"cat {totals}" in " ".join(re.sub("<.*?>", " ", page).split())
