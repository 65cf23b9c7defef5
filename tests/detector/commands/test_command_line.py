import json
import os
import re
import subprocess
import sys
import zipfile
from importlib import metadata
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

import main
from detector.commands.terminal import arguments
from detector.media.photos import read_header
from detector.system import child
from tests.helpers.support import ROOT, lookonce, needs, program, refusal, shared, start_lookonce, succeeded


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("annotate missing.mp4", "no file, folder or camera called missing.mp4"),
        ("annotate notes.txt", "notes.txt is not a video"),
        ("annotate sample -o out.avi", "End the name in .mp4"),
        ("annotate sample --detections d.xls", ".jsonl or .csv"),
        ("annotate sample --conf 50", "from 0 to 1"),
        ("annotate sample --conf high", "--conf"),
        ("annotate sample --size 99999", "from 32 to 4096"),
        ("annotate sample --classes persn", "Did you mean person"),
        ("annotate sample --blur ,", "names no class"),
        ("annotate sample --nms soft --iou 0.3", "no IoU threshold"),
        ("annotate sample --conf 50 -o new/folder/out.mp4", "from 0 to 1"),
        ("annotate sample -o notes.txt/out.mp4", "notes.txt is not a folder"),
        ("label sample -o data --classes toaster", "found nothing"),
        ("annotate sample --blur face", "no class 'face'"),
        ("annotate sample --model typo", "no model typo"),
        ("annotate sample --model notes.txt", "not a model file"),
        ("annotate sample --device tpu", "no device 'tpu'"),
        ("annotate sample --regions notes.txt", "not valid JSON"),
        ("annotate sample --counts c.csv", "needs lines or zones"),
        ("annotate 77", "Camera 77"),
        ("evaluate .", "not a data set"),
        ("compare sample", "--model A --model B"),
        ("train . -o run --minutes 1 --epochs 1", "not both"),
        ("anotate", "No such command"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("hello")
    assert cause in refusal(lookonce(*arguments.split()))
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_cuda_without_its_runtime_names_the_swap():
    import onnxruntime

    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        pytest.skip("this machine has CUDA")
    assert "onnxruntime-gpu" in refusal(lookonce("bench", "--device", "cuda"))


def test_the_version_is_the_packages():
    assert succeeded(lookonce("--version")).stdout.split() == ["lookonce", metadata.version("lookonce")]


@pytest.mark.parametrize("first", ["sample", "clip.mp4", "0", "rtsp://cam/live", "notes"])
def test_a_source_alone_opens_the_window(first, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").touch()
    assert main.with_command([first, "--track"]) == ["view", first, "--track"]


def test_file_names_reach_the_command_as_they_were_typed(photo, tmp_path):
    for name in ("img[1].jpg", "img1.jpg", "out1.jpg"):
        Image.fromarray(photo if "[" in name else photo[:50, :50]).save(tmp_path / name)
    before = (tmp_path / "out1.jpg").read_bytes()
    typed = "img[1].jpg", "-o", "out[1].jpg", "--detections", "pa$$word %PATH%.csv", "--overwrite"
    assert not start_lookonce("annotate", *typed, cwd=tmp_path).communicate()[1]
    assert read_header(tmp_path / "out[1].jpg")[0] == (960, 540)
    assert (tmp_path / "out1.jpg").read_bytes() == before
    assert (tmp_path / "pa$$word %PATH%.csv").exists()


@pytest.mark.skipif(os.name != "nt", reason="other systems' shells expand it")
def test_a_tilde_is_the_home_folder(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["lookonce", r"~\a.jpg", "--output=~/b.jpg", "~draft.jpg"])
    assert arguments() == [rf"{Path.home()}\a.jpg", f"--output={Path.home()}/b.jpg", "~draft.jpg"]


def test_a_video_keeps_its_sound_whatever_the_processor_offers(tmp_path):
    source = shared("data/video/street-720p.mp4")
    environment = child.environment() | {"ONEDNN_MAX_CPU_ISA": "SSE41"}
    process = start_lookonce(
        "annotate", source, "-o", "out.mp4", "--size", "128", "--fast", cwd=tmp_path, env=environment
    )
    assert not process.communicate()[1].replace("Failed to create DXGI factory.\n", "")  # Wine has no GPU.
    with av.open(tmp_path / "out.mp4") as copy:
        assert copy.streams.video[0].frames == 600
        loudness = [np.abs(frame.to_ndarray()).max() for frame in copy.decode(audio=0)]
    assert len(loudness) > 800
    assert np.median(loudness) > 0.01


def test_files_are_written_though_nobody_reads_the_output(tmp_path):
    process = start_lookonce("bench", "--seconds", "0.05", "--json", "b.json", cwd=tmp_path)
    process.stdout.close()
    with process.stderr:
        assert (process.stderr.read(), process.wait()) == ("", 0)
    assert json.loads((tmp_path / "b.json").read_bytes())["models"]


def test_bench_times_each_stage(tmp_path):
    succeeded(
        lookonce("bench", "-m", "nano", "-m", "nano-float", "--seconds", 0.05, "--json", tmp_path / "b.json")
    )
    models = json.loads((tmp_path / "b.json").read_text(encoding="utf-8"))["models"]
    assert [list(each["stages"]) for each in models] == [["resize", "network", "decode", "nms"]] * 2


@pytest.mark.skipif(not (ROOT / "main.py").exists(), reason="the tests are already running on the wheel")
def test_the_wheel_works_without_torch_beside_a_users_own_modules(tmp_path, photo):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    site, work = tmp_path / "site", tmp_path / "work"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    work.mkdir()
    for name in ("main.py", "detector.py"):
        (work / name).write_text("raise SystemExit('the wrong module')")
    Image.fromarray(photo).save(work / "photo.jpg")
    script = site / "script.py"
    script.write_text(
        "import sys\nsys.modules.update(torch=None, onnx=None)\n"
        "import main\nassert 'site' in main.__file__.split(__import__('os').sep)\nmain.main()"
    )

    def run(*arguments):
        return subprocess.run([sys.executable, script, *arguments], cwd=work, capture_output=True, text=True)

    succeeded(run("annotate", "photo.jpg"))
    succeeded(run("compare", site / "detector/assets/sample.mp4", "-m", "nano", "--size", "128"))
    assert (work / "photo-annotated.jpg").exists()
    assert (work / "comparison.html").exists()
    assert (site / "gui/manual/docs/window.md").exists()
    assert 'pip install ".[train]"' in refusal(run("train", ".", "-o", "run"))


def connections(tmp_path, *commands):
    """The addresses that the commands reached for, with nothing to tell a library that it is under test."""
    kept = {
        name: value
        for name, value in child.environment().items()
        if name in ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH")
    }
    environment = kept | {"HOME": str(tmp_path), "QT_QPA_PLATFORM": "offscreen"}
    trace = [
        program("strace"),
        "-f",
        "--seccomp-bpf",
        "-A",
        "-o",
        "trace",
        "-e",
        "trace=connect,sendto,sendmsg,sendmmsg",
    ]
    for command in commands:
        succeeded(
            subprocess.run(
                [*trace, *map(str, command)], cwd=tmp_path, env=environment, capture_output=True, text=True
            )
        )
    return re.findall(r".*AF_INET.*", (tmp_path / "trace").read_text(encoding="utf-8"))


@pytest.mark.skipif(sys.platform != "linux", reason="strace is for Linux")
class TestNothingGoesOnTheNetwork:
    def test_the_trace_would_see_it(self, tmp_path):
        code = "from socket import *; s = create_server(('127.0.0.1', 0)); create_connection(s.getsockname())"
        assert connections(tmp_path, [sys.executable, "-c", code])

    @needs("torch")
    def test_any_command(self, tmp_path, shapes):
        commands = [
            ["annotate", "sample", "--track", "--fast"],
            ["bench", "-m", "nano", "-m", "nano-float", "--seconds", "0.1"],
            ["label", "sample", "-o", "data"],
            ["anchors", shapes],
            ["train", shapes, "-o", "run", "--epochs", "1", "--size", "64"],
            ["evaluate", shapes, "-m", "run"],
            ["compare", "data", "-m", "nano-float"],
        ]
        window = ["timeout", "--preserve-status", "4", *child.command("main", "view", "sample")]
        assert connections(tmp_path, *(child.command("main", *each) for each in commands), window) == []

    @needs("ultralytics")
    def test_an_ultralytics_file(self, tmp_path):
        command = child.command("main", "bench", "-m", shared("peers/yolo11n.pt"), "--seconds", "0.1")
        assert connections(tmp_path, command) == []


def test_the_window_without_a_screen_says_so():
    if sys.platform != "linux":
        pytest.skip("other systems always have a screen")
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    process = start_lookonce(
        env={name: value for name, value in child.environment().items() if name not in hidden}
    )
    assert "no screen" in process.communicate()[1]
    assert process.returncode == 1


@pytest.mark.parametrize("command", [each.__name__ for each in main.COMMANDS])
def test_help_has_no_python_types_and_its_examples_use_real_options(command):
    printed = succeeded(lookonce(command, "--help")).stdout
    examples, _, options = printed.partition("Examples:\n")[2].partition("\n\n")
    assert "<" not in printed and "None" not in printed
    assert all(line.split()[:2] == ["lookonce", command] for line in examples.split("\n"))
    assert all(word in options for word in examples.split() if word.startswith("-"))
