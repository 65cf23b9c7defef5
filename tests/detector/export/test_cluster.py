import shutil
import threading

import pytest
from PIL import Image

from detector.errors import UserError
from detector.export import cluster
from detector.export.folder_files import Item
from detector.export.ledger import job_key
from detector.media.sources import SAMPLE, Photo
from detector.pipeline.job import Job
from detector.system import child
from detector.system.outputs import Claims
from detector.system.threads import unordered_map
from tests.helpers.ray_cluster import ENVIRONMENT, free_port, two_nodes
from tests.helpers.support import (
    lookonce,
    needs,
    posix_only,
    refusal,
    start_lookonce,
    succeeded,
    wait_for,
)


def visible_files(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path: (folder / path).read_bytes() for path in paths if path.parts[0] != ".lookonce"}


@needs("ray")
@posix_only
def test_a_cluster_that_loses_a_node_writes_what_one_machine_does(photo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in" / "more").mkdir(parents=True)
    for name in ("a.mp4", "more/b.mp4"):
        shutil.copyfile(SAMPLE, tmp_path / "in" / name)
    for number in range(40):
        Image.fromarray(photo[:, : 500 + 10 * number]).save(tmp_path / "in" / f"{number}.jpg")
    (tmp_path / "in" / "broken.jpg").write_text("no photo")

    def command(output):
        return "annotate", "in", "-o", output, "--detections", f"{output}/all.csv", "--track"

    with two_nodes() as nodes:
        run = start_lookonce(
            *command("spread"), "--ray", nodes.address, env=child.environment() | ENVIRONMENT
        )
        spread = tmp_path / "spread"

        def both_are_in_a_video():
            return (
                len(
                    [
                        *spread.glob(".lookonce/*.partial.mp4"),
                        *spread.glob("a.mp4"),
                        *spread.glob("more/b.mp4"),
                    ]
                )
                >= 2
            )

        wait_for(lambda: run.poll() is not None or both_are_in_a_video(), 120)
        nodes.kill_one()
        printed, complaints = run.communicate(timeout=240)

    assert (run.returncode, printed) == (1, "42 annotated, 0 already finished, 1 failed: spread\n"), (
        complaints
    )
    assert "broken.jpg is not an image" in complaints
    lookonce(*command("alone"))
    assert visible_files(tmp_path / "spread") == visible_files(tmp_path / "alone")
    assert "0 annotated, 42 already finished" in lookonce(*command("spread")).stdout


@needs("ray")
def test_mistakes_with_a_cluster_are_named_at_once(photo, tmp_path):
    (tmp_path / "in").mkdir()
    Image.fromarray(photo).save(tmp_path / "in" / "a.jpg")
    annotate = "annotate", tmp_path / "in", "-o", tmp_path / "out"
    assert "No Ray cluster answers" in refusal(lookonce(*annotate, "--ray", f"127.0.0.1:{free_port()}"))
    assert "Give HOST:PORT" in refusal(lookonce(*annotate, "--ray", "local"))
    assert "Give a folder" in refusal(lookonce("annotate", "sample", "--ray", "auto"))
    succeeded(lookonce(*annotate))


def test_a_node_without_the_shared_folder_or_with_other_weights_writes_nothing(nano, photo, tmp_path):
    Image.fromarray(photo).save(tmp_path / "a.jpg")
    items = [Item(Photo(tmp_path / "a.jpg"), "a.jpg", {"copy": tmp_path / "out" / "a.jpg"})]
    order = cluster._Order("nano", False, "elsewhere", {}, job_key(Job((nano,))) + "?", tmp_path / "out")
    with pytest.raises(UserError, match="cannot see"):
        cluster._annotate_on_a_node(order, items)
    with Claims() as claims, pytest.raises(UserError, match="other weights"):
        claims.folder(tmp_path / "out")
        cluster._annotate_on_a_node(order, items)
    assert not (tmp_path / "out").exists()


def test_videos_run_side_by_side_and_a_failure_stops_the_others():
    stop, together = threading.Event(), threading.Barrier(2, timeout=30)

    def work(fails):
        together.wait()
        return 1 / 0 if fails else stop.wait(30)

    with pytest.raises(ZeroDivisionError):
        list(unordered_map(work, [False, True], 2, stop))
    assert stop.is_set()
