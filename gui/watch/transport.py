"""Play, pause, step and seek, under the picture. A camera or a stream can only be paused."""

from collections.abc import Callable

from PyQt6.QtCore import QSignalBlocker
from PyQt6.QtWidgets import QFrame

from detector.media.sources import Live
from detector.pipeline.live.player import FileFeed
from detector.system.wording import clock
from gui.actions import action, switch
from gui.preferences import Preferences
from gui.style.icons import icon
from gui.watch.session import Session
from gui.watch.timeline import Timeline
from gui.widgets import ComboBox, label, row, tool

_SPEEDS = (0.25, 0.5, 1, 2, 4)
_SKIP_SECONDS = 5


class Transport(QFrame):
    def __init__(
        self, session: Session, preferences: Preferences, find_disagreement: Callable[[], None]
    ) -> None:
        super().__init__()
        self.setObjectName("strip")
        self._session, self._preferences = session, preferences
        self._shows_playing = False
        self.play = action(self, "Play or Pause", self._play_or_pause, "Space", "play")
        self.loop = switch(self, "Loop", preferences.loop, self._set_loop, "Shift+L", "loop")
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
                self._with_feed(lambda feed: feed.seek(session.time - _SKIP_SECONDS)),
                "Shift+Left",
            ),
            action(
                self,
                "Forward 5 Seconds",
                self._with_feed(lambda feed: feed.seek(session.time + _SKIP_SECONDS)),
                "Shift+Right",
            ),
            action(self, "Go to the Start", self._with_feed(lambda feed: feed.seek(0)), "Home"),
            self.loop,
        ]
        self.timeline, self._times = Timeline(), label(style="faint")
        self.position = self.timeline.slider
        self.position.valueChanged.connect(
            self._with_feed(lambda feed: feed.seek(self.position.value() / 1000))
        )
        self.speed = ComboBox("Speed")
        for speed in _SPEEDS:
            self.speed.addItem(f"{speed:g}×", speed)
        self.speed.currentIndexChanged.connect(
            self._with_feed(lambda feed: feed.set_speed(self.speed.currentData()))
        )
        self._differ, self._live = tool(self.disagreement, with_text=True), label(style="faint")
        back, forward, loop = map(tool, (self.back, self.forward, self.loop))
        self._for_files = [back, forward, self.timeline, self._times, self.speed, loop]
        layout = row(back, tool(self.play), *self._for_files[1:], self._differ, self._live, margin=6)
        layout.setStretchFactor(self._live, 1)
        self.setLayout(layout)
        session.opened.connect(self._suit_source)
        self._suit_source()

    def _with_feed(self, control: Callable[[FileFeed], None]) -> Callable[..., None]:
        def run(*_: object) -> None:
            if player := self._session.player:
                control(player)
                self._show_playing(player.playing)

        return run

    def _play_or_pause(self) -> None:
        if feed := self._session.engine.feed:
            feed.play(not feed.playing)
            self._show_playing(feed.playing)

    def _set_loop(self, loop: bool) -> None:
        self._preferences.loop = loop
        self._session.apply_preferences()

    def _suit_source(self) -> None:
        is_file, is_live = self._session.player is not None, isinstance(self._session.source, Live)
        self.speed.setCurrentIndex(_SPEEDS.index(1))
        self.setVisible(is_file or is_live)
        self._live.setVisible(is_live)
        for widget in self._for_files:
            widget.setVisible(is_file)
        for command in self.commands:
            command.setEnabled(is_file)
        self.play.setEnabled(is_file or is_live)

    def follow(self, comparing: bool) -> None:
        player, time = self._session.player, self._session.time
        self.disagreement.setEnabled(comparing and player is not None)
        self._differ.setVisible(comparing and player is not None)
        self._show_playing(not self._session.is_paused)
        if player is None:
            return
        self._times.setText(f"{clock(time)} / {clock(max(player.duration, time))}")
        if not self.position.isSliderDown():
            with QSignalBlocker(self.position):
                self.position.setMaximum(round(1000 * player.duration))
                self.position.setValue(round(1000 * time))

    def _show_playing(self, playing: bool) -> None:
        if playing != self._shows_playing:
            self._shows_playing = playing
            self.play.setIcon(icon("pause" if playing else "play"))
            self._live.setText("Live" if playing else "Paused")
