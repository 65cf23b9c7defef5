"""Helpers for tests."""

import csv
import io
import os
import shutil
import subprocess
import sys
import time
from contextlib import redirect_stderr, redirect_stdout, suppress
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import main
from detector.commands.terminal import run_app
from detector.detections import Detections
from detector.media.picture import Frame
from detector.models.protocol import ModelInfo
from detector.pipeline.job import Job
from detector.pipeline.run import run_photo
from detector.system import child

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"


def shared(relative):
    """A path in the real data beside the checkout."""
    if not (SHARED / relative).exists():
        pytest.skip(f"needs ../shared/{relative}")
    return SHARED / relative


def program(name):
    search = os.pathsep.join([os.environ["PATH"], str(ROOT / ".venv" / "tools" / "bin")])
    return shutil.which(name, path=search) or pytest.skip(f"needs {name}")


def needs(*modules):
    """A mark for what the light install cannot run."""
    missing = [module for module in modules if not find_spec(module)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


posix_only = pytest.mark.skipif(os.name == "nt", reason="Windows has no such signal or limit")


def lookonce(*arguments):
    """Runs the command in this process, which is quicker than starting one."""
    stdout, stderr = io.StringIO(), io.StringIO()
    with redirect_stdout(stdout), redirect_stderr(stderr):
        status = run_app(main.app, main.with_command(list(map(str, arguments))))
    return SimpleNamespace(returncode=status, stdout=stdout.getvalue(), stderr=stderr.getvalue())


def start_lookonce(*arguments, **options):
    options = {"env": child.environment(), "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.Popen(child.command("main", *arguments), encoding="utf-8", **options)


def kill(process):
    """With its children, since on Windows a virtual environment's Python is only a launcher."""
    family = [*psutil.Process(process.pid).children(recursive=True), psutil.Process(process.pid)]
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    process.communicate()


def succeeded(done):
    assert done.returncode == 0, done.stderr
    return done


def refusal(done):
    """The one line with which a command turned down a user's mistake."""
    assert done.returncode != 0
    assert len(done.stderr.strip().splitlines()) == 1, done.stderr
    return done.stderr


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return value


def detect(model, picture, settings):
    return run_photo(Job((model,), settings), Frame(picture))[0].detections


def read_table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def found(rows, names=("person", "dog")):
    """Detections from rows of x1, y1, x2, y2, score and class id."""
    table = np.array(rows, float).reshape(-1, 6)
    return Detections(table[:, :4], table[:, 4], table[:, 5].astype(int), tuple(names))


class ScriptedModel:
    """Finds whatever `see(picture)` returns, as rows for `found`."""

    def __init__(self, see, names=("person", "dog"), name="scripted", **info):
        self.see, self.calls = see, 0
        self.info = ModelInfo(name, tuple(names), 416, "none", **info)

    def digest(self):
        return self.info.name

    def infer(self, pictures, query, watch):
        self.calls += 1
        results = [found(self.see(picture), self.info.names) for picture in pictures]
        watch.lap("network")
        return [each[each.scores >= query.floor] for each in results]


def ultralytics(code, folder):
    """Ultralytics changes the process that imports it, so the oracle runs in another."""
    environment = os.environ | {
        "YOLO_OFFLINE": "1",
        "YOLO_AUTOINSTALL": "false",
        "YOLO_CONFIG_DIR": str(folder),
    }
    subprocess.run(
        [sys.executable, "-c", f"import numpy as np\nfrom ultralytics import YOLO\n{code}"],
        cwd=folder,
        env=environment,
        check=True,
    )
