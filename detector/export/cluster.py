"""Spreading a folder's files over an existing Ray cluster, whose nodes all see the same folders."""

import io
import itertools
import logging
import socket
import threading
import time
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from detector.errors import UserError, require_extra
from detector.export.folder_files import (
    CORES_A_VIDEO,
    Item,
    Outcome,
    OutputFolder,
    Workers,
    photos_and_videos,
)
from detector.models.loader import load_model
from detector.models.protocol import Model
from detector.pipeline.job import Job
from detector.system.failures import log_failure
from detector.system.files import user_path
from detector.system.outputs import FOLDER_LOCK, BusyError, OutputError
from detector.system.redaction import redact

_PHOTOS_A_TASK = 32
_TASKS_AHEAD, _RETRIES = 1000, 5
_CONNECT_SECONDS, _POLL_SECONDS = 5, 0.2
_LOCK_SECONDS = 120
"""A network drive keeps a dead node's locks for up to this long."""


@dataclass(frozen=True)
class _Order:
    """What a node needs to make the same job for itself."""

    model: str
    float32: bool
    runtime: str
    job_fields: dict[str, Any]
    job_key: str
    output: Path


@contextmanager
def cluster(address: str, model: str, float32: bool) -> Iterator[Workers]:
    require_extra("cluster", "--ray", "ray")
    _check_answers(address)
    import ray

    try:
        with warnings.catch_warnings(action="ignore"):
            ray.init(address, log_to_driver=False, logging_level=logging.CRITICAL)
    except Exception as error:  # Ray's errors share no narrower base.
        raise UserError(
            f"Could not join the Ray cluster at {redact(address)}. {log_failure(error)}"
        ) from None
    model = str(user_path(model).absolute()) if user_path(model).exists() else model

    def workers(
        items: Sequence[Item], folder: OutputFolder, stop: threading.Event
    ) -> Generator[tuple[Item, Outcome], None, None]:
        fields = {name: value for name, value in vars(folder.job).items() if name != "models"}
        runtime = folder.job.models[0].info.runtime
        order = _Order(model, float32, runtime, fields, folder.job_key, folder.path.absolute())
        return _spread(ray, items, order, stop)

    with redirect_stdout(io.StringIO()):  # Ray prints a dead node's log there.
        try:
            yield workers
        finally:
            ray.shutdown()


def _check_answers(address: str) -> None:
    """Ray itself would try for minutes, or start a cluster of its own."""
    if address == "auto":
        return
    try:
        place = urlsplit(address if "://" in address else f"//{address}")
        if place.scheme not in ("", "ray") or not (place.hostname and place.port):
            raise ValueError
        socket.create_connection((place.hostname, place.port), _CONNECT_SECONDS).close()
    except ValueError:
        raise UserError(f"--ray is {redact(address)}. Give HOST:PORT, ray://HOST:PORT or auto.") from None
    except OSError as error:
        reason = error.strerror or error
        raise UserError(f"No Ray cluster answers at {redact(address)} ({reason}). Start it first.") from None


def _spread(
    ray: Any, items: Sequence[Item], order: _Order, stop: threading.Event
) -> Generator[tuple[Item, Outcome], None, None]:
    """Ray runs a task again if its node dies, and a file that is done again simply replaces itself."""
    node_cores = [
        node["Resources"]["CPU"] for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")
    ]
    if not node_cores:
        raise UserError("The Ray cluster has no node with a CPU. Add one, and run this again.")
    photos, videos = photos_and_videos(items)
    shares = itertools.chain(
        (([video], min(CORES_A_VIDEO, *node_cores)) for video in videos),
        ((photos[at : at + _PHOTOS_A_TASK], 1) for at in range(0, len(photos), _PHOTOS_A_TASK)),
    )
    task = ray.remote(max_retries=_RETRIES)(_annotate_on_a_node)
    running: dict[Any, list[Item]] = {}
    try:
        while not stop.is_set():
            for share, cores in itertools.islice(shares, _TASKS_AHEAD - len(running)):
                running[task.options(num_cpus=cores).remote(order, list(map(_absolute, share)))] = share
            if not running:
                return
            for ready in ray.wait(list(running), timeout=_POLL_SECONDS)[0]:
                share = running.pop(ready)
                yield from zip(share, _outcomes(ray, ready, share), strict=True)
    finally:
        for each in running:
            ray.cancel(each, force=True)


def _outcomes(ray: Any, task: Any, share: list[Item]) -> list[Outcome]:
    try:
        return list(ray.get(task))
    except ray.exceptions.WorkerCrashedError:
        return [f"{item.source.path}: its worker crashed each time that it was tried." for item in share]
    except ray.exceptions.RayError as error:
        log_failure(error)
        cause = getattr(error, "cause", error)
        if isinstance(cause, UserError):
            raise cause from None
        reason = str(cause).strip().rpartition("\n")[2]
        raise UserError(
            f"The cluster failed ({reason}). Every node needs this release of lookonce."
        ) from None


def _absolute(item: Item) -> Item:
    """A node has another working folder."""
    outputs = {kind: path.absolute() for kind, path in item.outputs.items()}
    return replace(item, source=replace(item.source, path=item.source.path.absolute()), outputs=outputs)


def _annotate_on_a_node(order: _Order, items: list[Item]) -> list[Outcome]:
    node = socket.gethostname()
    # Without this check, a node that lacks the shared drive would write to its own disk.
    for path in (order.output / FOLDER_LOCK, items[0].source.path.parent):
        if not path.exists():
            raise OutputError(
                f"The node {node} cannot see {path}. Mount the folders at the same path on every node."
            )
    model = _node_model(order.model, order.float32, order.job_key)
    folder = OutputFolder(order.output, Job((model,), **order.job_fields))
    if folder.job_key != order.job_key:
        raise UserError(
            f"The node {node} has other weights, or runs them otherwise ({model.info.runtime}, and not "
            f"{order.runtime}). Give every node the same model, and on unlike processors add --float32."
        )
    return [_annotate_when_free(folder, item) for item in items]


@lru_cache(maxsize=1)
def _node_model(model: str, float32: bool, job_key: str) -> Model:
    """A worker outlives a task, and so does its model."""
    return load_model(model, float32=float32)


def _annotate_when_free(folder: OutputFolder, item: Item) -> Outcome:
    """An earlier try may still hold the file, on a node that is dying."""
    deadline = time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            return folder.annotate(item, threading.Event(), threads=1)
        except BusyError:
            if time.monotonic() > deadline:
                raise
            time.sleep(1)
