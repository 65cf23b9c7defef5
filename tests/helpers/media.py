"""Making videos and inspecting them with the system's FFmpeg, which shares no code with ours."""

import json
import subprocess

import numpy as np

from detector.media.sources import SAMPLE
from tests.helpers.support import program

PICTURE = ["-t", "1.2", "-i", SAMPLE]
SMALL = "scale=480:270"
BEEP = ["-f", "lavfi", "-i", "aevalsrc='if(gte(t,0.6),sin(2*PI*880*t)/2,0)':d=1.2:s=44100"]


def ffmpeg(*arguments):
    done = subprocess.run([program("ffmpeg"), "-v", "error", "-y", *map(str, arguments)], capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def probe(path, *arguments):
    command = [program("ffprobe"), "-v", "quiet", "-of", "json", "-show_format", "-show_streams", *arguments]
    return json.loads(subprocess.check_output([*command, f"file:{path}"]))


def streams(path, kind):
    return [each for each in probe(path)["streams"] if each["codec_type"] == kind]


def _start(report):
    """What lies before 0 is an encoder's lead-in, which is not played."""
    return max(0, float(report["format"].get("start_time", 0)))


def frame_times(path):
    """Seconds from the start of playback."""
    report = probe(path, "-select_streams", "V:0", "-show_entries", "frame=best_effort_timestamp_time")
    times = np.array([float(frame.get("best_effort_timestamp_time", "nan")) for frame in report["frames"]])
    return times - _start(report)


def pictures(path, size=(160, 120)):
    """Every frame as a player shows it, at one size."""
    scale = f"scale={size[0]}:{size[1]}:flags=area+accurate_rnd+full_chroma_int"
    raw = ffmpeg(
        "-i",
        f"file:{path}",
        "-map",
        "0:V:0",
        "-vsync",
        "0",
        "-vf",
        scale,
        "-pix_fmt",
        "rgb24",
        "-f",
        "rawvideo",
        "-",
    )
    return np.frombuffer(raw, np.uint8).reshape(-1, size[1], size[0], 3).astype(int)


def sound(path, track=0):
    """Mono at 8 kHz, from the start of playback."""
    on_time = "aresample=8000:async=1:min_hard_comp=0.002:first_pts=0"
    start = _start(probe(path))
    source = ["-copyts", "-i", f"file:{path}", "-map", f"0:a:{track}"]
    return np.frombuffer(
        ffmpeg(*source, "-af", f"asetpts=PTS-({start})/TB,{on_time}", "-ac", "1", "-f", "f32le", "-"),
        np.float32,
    )


def beep_time(path, track=0):
    loudness = np.abs(sound(path, track))
    return np.argmax(loudness > loudness.max() / 2) / 8000


def read_rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
