"""The editor's files, judged by pycocotools and by our own readers."""

import json
import shutil

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image
from pycocotools.coco import COCO

from detector.datasets.discovery import find_splits
from detector.datasets.holding_out import hold_out
from detector.datasets.reader import read_for_training
from detector.editing.assistance import Assistant
from detector.editing.frames import can_carry, carried_boxes
from detector.editing.opening import open_document
from detector.editing.photo import Box, corners_of
from detector.editing.yolo_copy import save_yolo_copy
from detector.errors import UserError
from detector.system.progress import Progress
from tests.helpers import secret
from tests.helpers.support import ScriptedModel, lookonce, refusal, succeeded

SIZE = (64, 48)
CAT = Box((1.0, 2.0, 30.5, 40.0), "cat")


@pytest.fixture
def opened():
    documents = []

    def opened(source, folder=None):
        for earlier in documents:
            earlier.close()
        documents.append(open_document(source, folder, Progress()))
        return documents[-1]

    yield opened
    for document in documents:
        document.close()


@pytest.fixture
def photos(tmp_path):
    """The folder's name must not be taken for a split's."""
    for number, name in enumerate(("a/1.png", "b/1.png", "é & 2.png")):
        (tmp_path / "test" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", SIZE, (80 * number, 0, 0)).save(tmp_path / "test" / name)
    return tmp_path / "test"


def label(document, row, *boxes):
    document.change({row: document.photos[row].edited(boxes, document.photos[row].size or SIZE)})


def state(document):
    return document.names, [
        (photo.path, photo.status, [(np.round(box.corners, 1).tolist(), *box[1:6]) for box in photo.boxes])
        for photo in document.photos
    ]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_other_tools_read_the_checked_photos_and_no_proposal(photos, opened):
    document = opened(photos)
    assert not document.folder.exists()
    label(document, 1, CAT)
    document.change({2: document.photos[2].with_proposals([Box(CAT.corners, "dog", True, 0.4)], SIZE)})

    coco = COCO(document.folder / "all.json")
    ((image,), (annotation,)) = coco.imgs.values(), coco.anns.values()
    assert (document.folder / image["file_name"]).samefile(document.photos[1].path)
    assert (annotation["bbox"], coco.cats[annotation["category_id"]]["name"]) == ([1, 2, 29.5, 38], "cat")
    dataset = read_for_training(document.folder, find_splits(document.folder))
    assert [sample.image for sample in dataset.samples] == [document.photos[1].path]
    assert "2 photos not yet checked" in dataset.notes[0]
    assert [photo.status for photo in opened(photos).photos] == ["unlabelled", "checked", "model-labelled"]


_BOXES = st.builds(Box, st.just(CAT.corners), st.sampled_from(["cat", '=1,"é"', "7"]), st.booleans())
_STEPS = st.tuples(
    st.sampled_from(["label", "label", "rename", "undo", "redo"]),
    st.integers(0, 2),
    st.lists(_BOXES, max_size=3),
)


@given(st.lists(_STEPS, max_size=8))
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
def test_the_disk_follows_every_change_and_undoing_all_restores_the_start(photos, opened, steps):
    document = opened(photos)
    document.close()
    shutil.rmtree(document.folder, ignore_errors=True)
    document = opened(photos)
    start = state(document)
    label(document, 0, CAT)
    for step, row, boxes in steps:
        if step == "label":
            label(document, row, *boxes)
        elif step == "rename":
            document.rename("cat", "7")
        else:
            getattr(document, step)()
        assert state(document._store.read()) == state(document)
    for _ in range(len(steps) + 1):
        document.undo()
    assert state(opened(document.folder)) == start


def test_a_users_data_set_is_only_read_and_its_mended_copy_keeps_the_splits(shapes, opened, tmp_path):
    before, document = contents(shapes), opened(shapes, tmp_path / "mended")
    first = document.photos[0]
    label(document, 0, *first.boxes[1:], first.boxes[0].moved_to((1, 2, 30, 40)))
    assert contents(shapes) == before

    save_yolo_copy(document.photos, document.names, tmp_path / "yolo", Progress())
    for folder in (tmp_path / "mended", tmp_path / "yolo"):
        for split, read in find_splits(shapes).items():
            original, mended = read(), find_splits(folder)[split]()
            assert (mended.names, len(mended.samples)) == (original.names, len(original.samples))
            for old, new in zip(original.samples, mended.samples, strict=True):
                expected = [*old.boxes[1:], (1, 2, 30, 40)] if old.image == first.path else old.boxes
                np.testing.assert_allclose(new.boxes, expected, atol=0.02)


def test_a_kill_between_the_files_of_the_first_save_loses_no_split(shapes, opened, tmp_path):
    document = opened(shapes, tmp_path / "mended")
    label(document, 0, CAT)
    expected = state(document)[0], [(photo.path, len(photo.boxes)) for photo in document.photos]
    (tmp_path / "mended" / "val.json").unlink()
    again = opened(shapes, tmp_path / "mended")
    assert (again.names, [(photo.path, len(photo.boxes)) for photo in again.photos]) == expected


def test_new_photos_join_the_training_split_and_the_labels_do_not_disturb_the_set(shapes, opened, tmp_path):
    data = shutil.copytree(shapes, tmp_path / "data")
    Image.new("RGB", SIZE).save(data / "new.png")
    document, before = opened(data, data / "mended"), len(find_splits(data)["train"]().samples)
    label(document, len(document.photos) - 1, CAT)
    assert len(read_for_training(data / "mended", find_splits(data / "mended")).samples) == before + 1
    assert len(find_splits(data)["train"]().samples) == before


def test_rejecting_every_proposal_does_not_say_that_a_photo_is_empty(photos, opened):
    proposed = opened(photos).photos[0].with_proposals([CAT._replace(proposed=True)], SIZE)
    assert proposed.edited([], SIZE).status == "unlabelled"
    assert proposed.accepted(SIZE).edited([], SIZE).status == "checked"


def test_model_made_labels_open_as_proposals(opened, tmp_path):
    succeeded(lookonce("label", "sample", "-o", tmp_path / "made", "--every", 4))
    photos = opened(tmp_path / "made").photos
    assert {photo.status for photo in photos} == {"model-labelled"}
    assert all(box.proposed for photo in photos for box in photo.boxes)


def test_a_second_editor_a_foreign_folder_and_a_newer_file_are_refused(photos, opened, tmp_path):
    document = opened(photos)
    label(document, 0, CAT)
    with pytest.raises(UserError, match="Another run"):
        open_document(photos, None, Progress())
    assert "already holds other files" in refusal(lookonce("edit", photos, "-o", photos / "a"))
    assert "nothing at" in refusal(lookonce("edit", tmp_path / "absent"))
    content = json.loads((document.folder / "all.json").read_bytes())
    content["info"]["lookonce"]["version"] = 2
    (document.folder / "all.json").write_text(json.dumps(content, indent=2))
    with pytest.raises(UserError, match="newer lookonce"):
        opened(photos)


def test_a_video_gives_frames_that_differ_and_carries_boxes_between_them(opened, tmp_path):
    document = opened(secret.write_video(tmp_path / "clip.mp4", appears=15))
    assert [photo.video_time.time for photo in document.photos] == [0, 0.75, 1, 1.25, 1.5, 1.75]
    label(document, 1, Box((70, 80, 70 + secret.SIDE, 80 + secret.SIDE), "board"))
    assert can_carry(*document.photos[1:3])
    carried = carried_boxes(*document.photos[1:3])
    np.testing.assert_allclose(corners_of(carried), [[80, 80, 80 + secret.SIDE, 80 + secret.SIDE]], atol=2)
    assert len(opened(tmp_path / "clip.mp4").photos) == 6


def test_frames_held_out_have_no_neighbour_in_training(opened, tmp_path):
    document = opened(secret.write_video(tmp_path / "clip.mp4", rate=5))
    for row in range(len(document.photos)):
        label(document, row, CAT)
    samples = read_for_training(document.folder, find_splits(document.folder)).samples
    kept, held = (np.array([samples[row].video_time.time for row in rows]) for rows in hold_out(samples))
    assert len(kept) > 0.7 * len(samples)
    assert np.abs(kept[:, None] - held).min() >= 1


def test_proposals_spare_what_the_user_did_and_errors_are_told_apart(photos, opened):
    document = opened(photos)
    rows = [[*CAT.corners, 0.9, 1], [40, 0, 60, 20, 0.5, 1], [0, 0, 9, 9, 0.8, 0]]
    assistant = Assistant(ScriptedModel(lambda _: rows, names=("person", "Cat")))
    assistant.look_at(document.photos, Progress())
    label(document, 0, CAT, Box((40, 30, 60, 45), "cat"))
    label(document, 1, CAT, Box((0, 0, 5, 5), "cat", proposed=True))

    proposed = assistant.propose(document.photos, document.names, 0.25)
    assert [[(box.label, box.score) for box in photo.boxes] for photo in proposed.values()] == [
        [("cat", None), ("cat", 0.5)],
        [("cat", 0.9), ("cat", 0.5)],
    ]
    assert [each.kind for each in assistant.judge(document.photos[0], document.names, 0.25)] == [
        "hit",
        "background",
        "missed",
    ]
    for conf, kind, count in ((0.25, None, 2), (0.25, "missed", 1), (0.6, "background", 0)):
        assert assistant.errors(document.photos, document.names, conf, "cat", kind).tolist() == [count, 0, 0]
