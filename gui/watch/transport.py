"""Play, pause, step and seek, under the picture of a video file."""

from collections.abc import Callable

from PyQt6.QtCore import QSignalBlocker, Qt
from PyQt6.QtWidgets import QComboBox, QFrame

from detector.pipeline.live.player import FileFeed
from detector.system.wording import clock
from gui.actions import action
from gui.style.icons import icon
from gui.watch.timeline import Timeline
from gui.widgets import label, row, tool

_SPEEDS = (0.25, 0.5, 1, 2, 4)
_SKIP_SECONDS = 5


class Transport(QFrame):
    def __init__(self, find_disagreement: Callable[[], None]) -> None:
        super().__init__()
        self.setObjectName("strip")
        self._feed: FileFeed | None = None
        self._time, self._shows_playing = 0.0, False
        self.play = action(
            self, "Play or Pause", self._with_feed(lambda feed: feed.play(not feed.playing)), "Space", "play"
        )
        self.back = action(
            self, "Previous Frame", self._with_feed(lambda feed: feed.step(forward=False)), "Left", "back"
        )
        self.forward = action(
            self, "Next Frame", self._with_feed(lambda feed: feed.step(forward=True)), "Right", "forward"
        )
        self.disagreement = action(self, "Next Disagreement", find_disagreement, "D", "differ")
        self.commands = [
            self.play,
            self.back,
            self.forward,
            action(
                self,
                "Back 5 Seconds",
                self._with_feed(lambda feed: feed.seek(self._time - _SKIP_SECONDS)),
                "Shift+Left",
            ),
            action(
                self,
                "Forward 5 Seconds",
                self._with_feed(lambda feed: feed.seek(self._time + _SKIP_SECONDS)),
                "Shift+Right",
            ),
            action(self, "To the Start", self._with_feed(lambda feed: feed.seek(0)), "Home"),
        ]
        self.timeline, self._times = Timeline(), label(style="faint")
        self.position = self.timeline.slider
        self.position.valueChanged.connect(
            self._with_feed(lambda feed: feed.seek(self.position.value() / 1000))
        )
        self.speed = QComboBox()
        self.speed.setAccessibleName("Speed")
        for speed in _SPEEDS:
            self.speed.addItem(f"{speed:g}×", speed)
        self.speed.currentIndexChanged.connect(
            self._with_feed(lambda feed: feed.set_speed(self.speed.currentData()))
        )
        self._differ = tool(self.disagreement)
        self._differ.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setLayout(
            row(
                *map(tool, (self.back, self.play, self.forward)),
                self.timeline,
                self._times,
                self.speed,
                self._differ,
                margin=6,
            )
        )
        self.attach(None)

    def _with_feed(self, control: Callable[[FileFeed], None]) -> Callable[..., None]:
        def run(*_: object) -> None:
            if self._feed:
                control(self._feed)
                self._show_playing(self._feed.playing)

        return run

    def attach(self, feed: FileFeed | None) -> None:
        self._feed = feed
        self.speed.setCurrentIndex(_SPEEDS.index(1))
        self.setVisible(feed is not None)
        for command in self.commands:
            command.setEnabled(feed is not None)

    def follow(self, time: float, comparing: bool) -> None:
        self._time = time
        self.disagreement.setEnabled(comparing and self._feed is not None)
        self._differ.setVisible(comparing)
        if self._feed is None:
            return
        self._show_playing(self._feed.playing)
        self._times.setText(f"{clock(time)} / {clock(max(self._feed.duration, time))}")
        if not self.position.isSliderDown():
            with QSignalBlocker(self.position):
                self.position.setMaximum(round(1000 * self._feed.duration))
                self.position.setValue(round(1000 * time))

    def _show_playing(self, playing: bool) -> None:
        if playing != self._shows_playing:
            self._shows_playing = playing
            self.play.setIcon(icon("pause" if playing else "play"))
