import json
import re
import subprocess
import sys
import zipfile

import pytest
from PIL import Image

from detector.system import child
from tests.helpers.support import ROOT, lookonce, program, refusal, shared, start_lookonce, succeeded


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


def test_bench_times_each_stage(tmp_path):
    succeeded(
        lookonce("bench", "-m", "nano", "-m", "nano-float", "--seconds", 0.05, "--json", tmp_path / "b.json")
    )
    models = json.loads((tmp_path / "b.json").read_text())["models"]
    assert [list(each["stages"]) for each in models] == [["resize", "network", "decode", "nms"]] * 2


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
    return re.findall(r".*AF_INET.*", (tmp_path / "trace").read_text())


@pytest.mark.skipif(sys.platform != "linux", reason="strace is for Linux")
class TestNothingGoesOnTheNetwork:
    def test_the_trace_would_see_it(self, tmp_path):
        code = "from socket import *; s = create_server(('127.0.0.1', 0)); create_connection(s.getsockname())"
        assert connections(tmp_path, [sys.executable, "-c", code])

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
