"""What the window asks of the engine, and what the network answered."""

from dataclasses import dataclass, field

from detector.arrays import Size
from detector.models.protocol import Model
from detector.pipeline.detect import Candidates
from detector.pipeline.live.feeds import FeedFrame
from detector.pipeline.state import Effects
from detector.settings import Settings
from detector.tracking.flow import FlowFrame

LEAST_CONF = 0.01
"""The slider's minimum. The network's output is cut here, so that any slider value needs only `refine`."""


@dataclass(frozen=True)
class Choices:
    models: tuple[Model, ...] = ()
    settings: Settings = field(default_factory=Settings)
    effects: Effects = field(default_factory=Effects)
    overlay: bool = False
    viewport: Size = (960, 540)
    """In the screen's own pixels."""
    density: float = 1.0

    @property
    def question(self) -> tuple[tuple[Model, ...], Settings]:
        """The part that the network's answer depends on."""
        settings = self.settings
        return self.models, Settings(
            settings.size, LEAST_CONF, multi_scale=settings.multi_scale, tiles=settings.tiles
        )

    @property
    def captions(self) -> list[str]:
        return [model.info.name for model in self.models]


@dataclass(frozen=True, eq=False)
class Inference:
    """Every model's candidates for the very same frame."""

    feed_frame: FeedFrame
    flow_frame: FlowFrame
    question: tuple[tuple[Model, ...], Settings]
    candidates: tuple[Candidates, ...]
    number: int
    """How many looks the engine has taken."""
