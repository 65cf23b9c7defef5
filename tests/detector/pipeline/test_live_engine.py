import threading

import cv2
import pytest

from detector.media.sources import SAMPLE, Video, parse_source
from detector.media.video import camera as cameras
from detector.media.video import stream
from detector.pipeline.job import Job
from detector.pipeline.live.engine import Engine
from tests.helpers.stream_server import PASSWORD
from tests.helpers.support import ScriptedModel, wait_for


@pytest.fixture
def engine():
    threads, views, notices = set(threading.enumerate()), [], []
    engine = Engine(views.append, notices.append)
    engine.views, engine.notices = views, notices
    engine.choose(viewport=(160, 90))
    yield engine
    engine.close()
    assert not [each for each in set(threading.enumerate()) - threads if each.name.startswith("lookonce")]


def latest(engine, condition):
    return wait_for(lambda: engine.views and condition(view := engine.views[-1]) and view)


def more_frames(engine, count=5):
    seen = len(engine.views)
    wait_for(lambda: len(engine.views) > seen + count)


def test_a_model_that_keeps_up_is_shown_on_its_own_frame(engine, camera):
    engine.choose(job=Job((ScriptedModel(lambda _: [[0, 0, 50, 50, 0.9, 0]]),)))
    engine.open(parse_source("desk <B>cam</B> & mic", resolution=(640, 480)))
    view = latest(engine, lambda view: view.inference and view.inference.feed_frame is view.feed_frame)
    assert (view.feed_frame.frame.picture.size, view.results[0].carried) == ((640, 480), False)
    assert camera.settings[cv2.CAP_PROP_FOURCC] == cv2.VideoWriter.fourcc(*"MJPG")
    engine.close()
    assert camera.open_handles == 0


def test_under_a_stuck_model_the_picture_runs_on_and_the_model_then_gets_the_newest_frame(engine, camera):
    permits = threading.Semaphore(1)
    model = ScriptedModel(lambda _: permits.acquire(timeout=30) and [[100, 100, 300, 300, 0.9, 0]])
    engine.choose(job=Job((model,)))
    engine.open(parse_source(0))
    view = latest(
        engine,
        lambda view: (
            view.inference and view.feed_frame.frame.index > view.inference.feed_frame.frame.index + 20
        ),
    )
    assert view.results[0].carried
    assert view.results[0].detections.boxes[0] == pytest.approx([100, 100, 300, 300], abs=2)
    permits.release(2)
    assert (
        latest(engine, lambda later: later.inference.number == 3).inference.feed_frame.frame.index
        >= view.feed_frame.frame.index
    )
    permits.release(10_000)


def test_boxes_from_an_old_frame_are_carried_to_where_the_object_is_now(engine):
    permit = threading.Event()
    engine.open(Video(SAMPLE))
    engine.feed.play(False)
    engine.feed.seek(1.5)
    start = latest(engine, lambda view: view.feed_frame.frame.index == 45)
    model = ScriptedModel(lambda _: permit.wait(30) and [[450, 30, 750, 250, 0.9, 0]])
    engine.choose(job=Job((model,)))
    wait_for(lambda: model.calls)
    for index in range(46, 56):
        engine.feed.step(forward=True)
        latest(engine, lambda view, index=index: view.feed_frame.frame.index == index)
    model.see = lambda _: threading.Event().wait(0.5) or []
    permit.set()
    view = wait_for(
        lambda: next(
            (
                view
                for view in engine.views
                if view.inference and view.inference.feed_frame is start.feed_frame
            ),
            None,
        )
    )
    # The sample pans by 65 pixels over these ten frames.
    assert view.results[0].detections.boxes[0] == pytest.approx([385, 30, 685, 250], abs=4)


def test_sliders_on_a_paused_frame_do_not_run_the_network_or_disturb_tracks(engine):
    model = ScriptedModel(lambda _: [[0, 0, 50, 50, 0.9, 0], [200, 200, 250, 250, 0.1, 1]])
    engine.open(Video(SAMPLE))
    engine.feed.play(False)
    engine.feed.seek(1)
    latest(engine, lambda view: view.feed_frame.frame.index == 30)
    engine.choose(job=Job((model,), track=True))
    latest(engine, lambda view: view.inference)
    for conf, tracks in ((0.02, [1, 2]), (0.95, []), (0.25, [1])):
        engine.choose(job=Job.of([model], conf=conf, track=True))
        view = latest(engine, lambda view, conf=conf: view.choices.job.settings.conf == conf)
        assert view.results[0].detections.track_ids.tolist() == tracks
    assert model.calls == 1


def test_a_failing_model_is_tried_once_and_the_picture_goes_on(engine):
    model = ScriptedModel(lambda _: 1 / 0)
    engine.choose(job=Job((model,)))
    engine.open(Video(SAMPLE))
    wait_for(lambda: "ZeroDivisionError" in engine.failure)
    more_frames(engine)
    assert model.calls == 1
    engine.choose(job=Job((ScriptedModel(lambda _: []),)))
    assert not engine.failure


def complaint(engine, words):
    wait_for(lambda: engine.notices and words in (engine.notices[-1].text or ""))


def test_a_camera_that_is_denied_busy_or_unplugged_says_so_and_recovers(engine, camera, monkeypatch):
    allowed = False
    monkeypatch.setattr(cameras.sys, "platform", "linux")
    monkeypatch.setattr(cameras, "device_node", lambda _: SAMPLE)
    monkeypatch.setattr(cameras.os, "access", lambda *_: allowed)
    camera.busy = True
    engine.open(cameras.list_cameras()[0])
    complaint(engine, "denied")
    allowed = True
    complaint(engine, "in use")
    camera.busy = False
    more_frames(engine)
    camera.plugged = False
    complaint(engine, "not connected")
    camera.plugged = True
    more_frames(engine)
    assert engine.notices[-1].text is None


def test_a_stream_that_stalls_or_restarts_comes_back(engine, rtsp, monkeypatch):
    monkeypatch.setattr(stream, "TIMEOUT_SECONDS", 3.0)
    engine.open(parse_source(rtsp.url))
    more_frames(engine)
    rtsp.stall(True)
    wait_for(lambda: engine.notices[-1].text)
    rtsp.stall(False)
    more_frames(engine)
    rtsp.stop()
    complaint(engine, "refused")
    rtsp.start()
    more_frames(engine)
    times = [view.feed_frame.frame.time for view in engine.views]
    assert times == sorted(times)
    assert PASSWORD not in repr(engine.notices)
