"""What the window asks of the engine, and what the network answered."""

from dataclasses import dataclass
from typing import NamedTuple

from detector.arrays import Size
from detector.inside.inspection import Inspection
from detector.models.protocol import Model
from detector.pipeline.detect import Candidates
from detector.pipeline.job import Job
from detector.pipeline.live.feeds import FeedFrame
from detector.pipeline.live.survey import Survey
from detector.settings import Settings
from detector.tracking.flow import FlowFrame

LEAST_CONF = 0.01
"""The slider's minimum. The network's output is cut here, so that any slider value needs only `refine`."""


class Question(NamedTuple):
    """The part of a job that the network's answer depends on."""

    models: tuple[Model, ...]
    settings: Settings
    blur: bool
    keep_output: bool


@dataclass(frozen=True)
class Choices:
    job: Job | None = None
    """None while no model is loaded, or none that can do what is asked."""
    wants_blur: bool = False
    """Then no picture may be shown that a job has not examined."""
    viewport: Size = (960, 540)
    """In the screen's own pixels."""
    density: float = 1.0
    large_labels: bool = False
    mirrored: bool = False
    inspection: Inspection | None = None
    survey: Survey | None = None
    """Of the whole file, for this job."""
    surveyed_frames: int = 0
    """Raised as the survey goes on, so that a paused frame is drawn again with what it has found."""

    @property
    def blurs(self) -> bool:
        return self.wants_blur or bool(self.job and self.job.blur)

    @property
    def only_examined_frames(self) -> bool:
        """Otherwise the picture runs ahead of a slow model, with its last boxes carried forward."""
        return self.blurs or self.inspection is not None

    @property
    def question(self) -> Question | None:
        if self.job is None:
            return None
        settings = self.job.settings
        asked = Settings(settings.size, LEAST_CONF, multi_scale=settings.multi_scale, tiles=settings.tiles)
        return Question(self.job.models, asked, bool(self.job.blur), self.inspection is not None)


@dataclass(frozen=True, eq=False)
class Inference:
    """Every model's candidates for the very same frame."""

    feed_frame: FeedFrame
    flow_frame: FlowFrame
    question: Question
    candidates: tuple[Candidates, ...]
    number: int
    """How many the engine has made."""


class Scene(NamedTuple):
    """All that decides what is on the screen."""

    feed_frame: FeedFrame
    inference: Inference | None
    choices: Choices
