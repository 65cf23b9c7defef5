"""What the window shows before there is a source."""

from collections.abc import Callable, Sequence
from functools import partial

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame, QLabel

from detector.media.sources import SAMPLE, Source, Video
from detector.media.video.camera import Camera
from gui.style.icons import icon
from gui.style.theme import ACCENT
from gui.widgets import STRETCH, button, column, label, row


class Welcome(QFrame):
    def __init__(self, open_source: Callable[[Source], None], ask_for_file: Callable[[], None]) -> None:
        super().__init__()
        self.setObjectName("welcome")
        self._open_source = open_source
        logo = QLabel()
        logo.setPixmap(icon("logo", ACCENT).pixmap(72, 72))
        self.hint = label("Looking for cameras…", "faint")
        texts = (logo, label("Drop a video, a photo or a folder here", "title"), self.hint)
        for text in texts:
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.sample = button("Play the sample", lambda: open_source(Video(SAMPLE)), "primary")
        self._buttons = row(STRETCH, self.sample, button("Open a file…", ask_for_file), STRETCH, margin=10)
        self.setLayout(column(STRETCH, *texts, self._buttons, STRETCH, spacing=12))

    def offer(self, cameras: Sequence[Camera]) -> None:
        self.hint.setText(
            "Or start a camera."
            if cameras
            else "No camera was found. Plug one in and choose Camera above, or try the sample."
        )
        for camera in cameras[:3]:
            self._buttons.insertWidget(
                self._buttons.count() - 1, button(camera.title, partial(self._open_source, camera))
            )
