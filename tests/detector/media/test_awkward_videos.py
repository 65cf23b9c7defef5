"""An annotated copy plays like its source."""

import re
import subprocess
from fractions import Fraction

import av
import numpy as np
import pytest

from tests.helpers.media import (
    BEEP,
    PICTURE,
    SMALL,
    beep_time,
    ffmpeg,
    frame_times,
    pictures,
    probe,
    read_rows,
    streams,
)
from tests.helpers.support import lookonce, program, shared, succeeded

BOTH = [*PICTURE, *BEEP]
KINDS = {
    "sound first.mp4": (BOTH, "", "-map 1:a -map 0:v"),
    "pcm.avi": (BOTH, ":out_color_matrix=bt601", "-c:v mjpeg -q:v 2 -c:a pcm_u8"),
    "b-frames.avi": (BOTH, ":out_color_matrix=bt601", "-c:v mpeg4 -bf 2 -q:v 2 -c:a mp3"),
    "h264.avi": (BOTH, "", "-c:v libx264 -c:a mp3"),
    "dvd.vob": (BOTH, ":out_color_matrix=bt601", "-r 25 -q:v 2 -c:a ac3 -ar 48000"),
    "browser.webm": (BOTH, "", "-c:v libvpx -deadline realtime -b:v 1M -c:a libvorbis"),
    "opus.mkv": (BOTH, "", "-c:a libopus"),
    "two tracks.mkv": (BOTH, "", "-map 0:v -map 1:a -map 1:a -c:a:0 ac3 -ac:a:0 6 -c:a:1 flac -ar:a:1 96000"),
    "windows.wmv": (BOTH, ":out_color_matrix=bt601", "-q:v 2"),
    "film rate.mp4": (PICTURE, "", "-r 24000/1001"),
    "variable rate.mp4": (BOTH, ",select='lt(n,9)+not(mod(n,5))'", "-vsync vfr"),
    "late start.ts": (BOTH, "", "-c:v libx264 -c:a aac -output_ts_offset 3600"),
    "late sound.mp4": ([*PICTURE, "-itsoffset", "0.3", *BEEP], "", ""),
    "late picture.mkv": (["-itsoffset", "0.3", *PICTURE, *BEEP], "", "-vsync 0"),
    "gap in sound.mkv": (BOTH, "", "-af aselect=not(between(t\\,0.2\\,0.45)) -c:a pcm_s16le"),
    "odd size.mkv": (PICTURE, ",scale=481:271,setsar=1", "-pix_fmt yuv444p"),
    "wide pixels.mp4": (PICTURE, ",scale=360:270,setsar=4/3", ""),
    "full range.mp4": (PICTURE, ":out_range=pc", "-pix_fmt yuvj420p -color_range pc"),
    "bt601.mp4": (PICTURE, ":out_color_matrix=bt601", "-colorspace smpte170m"),
    "ten bits.mkv": (PICTURE, "", "-pix_fmt yuv422p10le"),
    "interlaced.mts": (PICTURE, ",scale=480:272", "-c:v libx264 -flags +ildct+ilme -top 1 -f mpegts"),
    "rgb.mov": (PICTURE, "", "-c:v png"),
    "grey.mkv": (PICTURE, "", "-c:v ffv1 -pix_fmt gray"),
    "loop.gif": (PICTURE, ",fps=12", ""),
    "día 1: 视频 100%d.MP4": (PICTURE, "", ""),
}


def make(path, inputs, filters, options):
    ffmpeg(*inputs, "-vf", SMALL + filters, "-preset", "veryfast", *options.split(), f"file:{path}")
    return path


def annotate(source, tmp_path):
    """With nothing drawn that could hide a fault in the picture. The boxes go to a file."""
    copy, records = tmp_path / "copy.mp4", tmp_path / "boxes.jsonl"
    succeeded(lookonce("annotate", source, "-o", copy, "--conf", 1, "--overwrite"))
    done = succeeded(lookonce("annotate", source, "--no-copy", "--detections", records, "--overwrite"))
    return copy, read_rows(records), done.stderr


def shown_aspect(path):
    stream = streams(path, "video")[0]
    pixel = Fraction(stream.get("sample_aspect_ratio", "1:1").replace(":", "/")) or 1
    aspect = stream["width"] * pixel / stream["height"]
    return (
        1 / aspect
        if any(side.get("rotation", 0) % 180 for side in stream.get("side_data_list", ()))
        else aspect
    )


def assert_plays_like(source, copy, rows, look=None):
    times = frame_times(source)
    stated = ~np.isnan(times)
    for ours in (frame_times(copy), np.array([row["time"] for row in rows])):
        assert len(ours) == len(times)
        np.testing.assert_allclose(ours[stated], times[stated], atol=1e-3)
    (video,) = streams(copy, "video")
    assert video["codec_name"] == "h264"
    assert video["pix_fmt"] in ("yuv420p", "yuvj420p")
    assert float(probe(copy)["format"]["start_time"]) == pytest.approx(0, abs=1e-3)
    assert shown_aspect(copy) == pytest.approx(shown_aspect(source), rel=0.005)
    difference = pictures(copy, (64, 48)) - pictures(look or source, (64, 48))[: len(times)]
    assert np.abs(difference).mean() < 3.5
    assert np.abs(difference.mean(axis=(0, 1, 2))).max() < 2.5
    assert [each["codec_name"] for each in streams(copy, "audio")] == ["aac"] * len(streams(source, "audio"))
    assert all("person" in [each["label"] for each in row["detections"]] for row in rows)


@pytest.mark.parametrize("name", KINDS)
def test_kind(name, tmp_path):
    source = make(tmp_path / name, *KINDS[name])
    copy, rows, complaints = annotate(source, tmp_path)
    assert_plays_like(source, copy, rows)
    assert complaints == ""
    for track in range(len(streams(source, "audio"))):
        assert beep_time(copy, track) == pytest.approx(beep_time(source, track), abs=0.02)
    person = next(each for each in rows[0]["detections"] if each["label"] == "person")
    assert person["box"][2] == pytest.approx(192, abs=20)


@pytest.mark.parametrize(
    ("stored", "degrees", "mirrored"),
    [
        ("transpose=1", 90, False),
        ("transpose=2", -90, False),
        ("hflip,vflip", 180, False),
        ("hflip", 0, True),
        ("transpose=0", 90, True),
    ],
)
def test_orientation(stored, degrees, mirrored, tmp_path):
    plain, source = make(tmp_path / "stored.mp4", PICTURE, f",{stored}", ""), tmp_path / "phone.mp4"
    with av.open(plain) as given, av.open(source, "w") as marked:
        stream = marked.add_stream_from_template(given.streams.video[0])
        stream.set_display_rotation(degrees, hflip=mirrored and not degrees, vflip=mirrored and bool(degrees))
        for packet in filter(lambda each: each.size, given.demux()):
            packet.stream = stream
            marked.mux(packet)
    assert_plays_like(source, *annotate(source, tmp_path)[:2])


@pytest.mark.parametrize("transfer", ["arib-std-b67", "smpte2084"])
def test_hdr_looks_like_the_picture_that_it_was_made_from(transfer, tmp_path):
    ordinary = make(tmp_path / "ordinary.mp4", PICTURE, "", "")
    to_hdr = f"zscale=tin=bt709:pin=bt709:min=bt709:t={transfer}:p=bt2020:m=bt2020nc:r=tv:npl=203"
    ffmpeg(
        "-i",
        ordinary,
        "-vf",
        f"{to_hdr},format=yuv420p10le",
        "-preset",
        "veryfast",
        "-crf",
        12,
        tmp_path / "hdr.mkv",
    )
    copy, rows, _ = annotate(tmp_path / "hdr.mkv", tmp_path)
    assert_plays_like(tmp_path / "hdr.mkv", copy, rows, look=ordinary)
    assert streams(copy, "video")[0]["color_transfer"] == "bt709"


def test_joined_recordings_that_change_size_and_start_their_clocks_again(tmp_path):
    options = "-c:v libx264 -c:a aac"
    parts = [
        make(tmp_path / f"{n}.ts", BOTH, filters, options)
        for n, filters in enumerate(["", ",scale=320:180", ",crop=270:270"])
    ]
    (tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    copy, rows, _ = annotate(tmp_path / "joined.ts", tmp_path)
    np.testing.assert_allclose(np.diff(frame_times(copy)), np.full(107, 1 / 30), atol=0.05)
    frames = pictures(copy)
    assert np.abs(frames[36:72] - frames[:36]).mean() < 6
    assert frames[-1, :, :30].max() < 10
    assert rows[36]["detections"][0]["box"] == pytest.approx(rows[0]["detections"][0]["box"], abs=12)


def test_a_bare_stream_without_timestamps(tmp_path):
    copy, _, _ = annotate(make(tmp_path / "raw.h264", PICTURE, "", ""), tmp_path)
    np.testing.assert_allclose(frame_times(copy), np.arange(36) / 30, atol=1e-3)


def test_4k(tmp_path):
    ffmpeg("-t", 0.2, *PICTURE[2:], "-vf", "scale=3840:2160", "-preset", "ultrafast", tmp_path / "4k.mp4")
    assert_plays_like(tmp_path / "4k.mp4", *annotate(tmp_path / "4k.mp4", tmp_path)[:2])


def test_the_shared_awkward_videos(tmp_path):
    program("ffmpeg")
    subprocess.run(["bash", shared("tools/awkward-videos"), tmp_path / "in"], check=True)
    sources = sorted((tmp_path / "in").iterdir())
    assert len(sources) >= 10
    for source in sources:
        copy, rows, complaints = annotate(source, tmp_path)
        assert_plays_like(
            source, copy, rows, look=shared("data/video/webcam.mkv") if "hdr" in source.name else None
        )
        assert bool(complaints) == ("cut" in source.name)


def test_a_bare_stream_that_states_no_rate_is_timed_as_ffmpeg_plays_it(tmp_path):
    path = tmp_path / "camera.h264"
    ffmpeg(
        "-f",
        "lavfi",
        "-i",
        "testsrc=s=160x120:r=25:d=8",
        "-pix_fmt",
        "yuv420p",
        "-profile:v",
        "baseline",
        path,
    )
    # x264 always states a rate, so its sequence header is ended where the optional part begins.
    command = [program("ffmpeg"), "-i", path, "-c", "copy", "-bsf:v", "trace_headers", "-f", "null", "-"]
    trace = subprocess.run(command, capture_output=True, text=True).stderr
    optional_from = int(re.search(r"(\d+) +vui_parameters_present_flag", trace)[1])
    lead, header, *rest = path.read_bytes().split(b"\0\0\1")
    bits = np.append(np.unpackbits(np.frombuffer(header, np.uint8))[:optional_from], [0, 1])
    path.write_bytes(b"\0\0\1".join([lead, np.packbits(bits).tobytes() + b"\0", *rest]))
    np.testing.assert_allclose(frame_times(annotate(path, tmp_path)[0]), np.arange(200) / 25, atol=1e-3)


def test_titles_that_are_not_utf_8(tmp_path):
    title = b"title=caf\xe9".decode(errors="surrogateescape")
    source = make(tmp_path / "old.mkv", BOTH, "", f"-metadata {title} -metadata:s:a {title}")
    assert len(annotate(source, tmp_path)[1]) == 36
