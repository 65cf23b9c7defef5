"""The figures along the bottom of the window."""

from collections.abc import Sequence

from PyQt6.QtWidgets import QSizePolicy, QStatusBar

from detector.pipeline.live.meter import Reading
from gui.widgets import label


class Status(QStatusBar):
    def __init__(self) -> None:
        super().__init__()
        self.setSizeGripEnabled(False)
        self.rate, self.stages, self.agreement, self.ages = (
            label(style="strong"),
            label(style="faint"),
            label(style="strong"),
            label(style="faint"),
        )
        self.stages.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.addWidget(self.rate)
        self.addWidget(self.stages, 1)
        self.addPermanentWidget(self.agreement)
        self.addPermanentWidget(self.ages)

    def show_reading(self, reading: Reading | None, names: Sequence[str], paused: bool) -> None:
        if reading is None:
            for each in (self.rate, self.stages, self.agreement, self.ages):
                each.clear()
            return
        times = {name: sum(stages.values()) for name, stages in zip(names, reading.stages, strict=False)}
        if len(reading.stages) == 1:
            times = reading.stages[0]
        parts = [f"{name} {time:.1f}" for name, time in (*times.items(), ("draw", reading.draw_milliseconds))]
        self.rate.setText("Paused" if paused else f"{reading.fps:.0f} FPS" * bool(reading.fps))
        self.stages.setText(
            f"model {reading.network_fps:.1f}/s   ·   " * bool(reading.network_fps)
            + " · ".join(parts)
            + " ms"
        )
        self.agreement.setText("" if reading.agreement is None else f"{reading.agreement:.0%} agreement")
        boxes = f"boxes {reading.box_age:.0f} ms old · " * bool(reading.box_age)
        self.ages.setText(
            f"{boxes}frame age {reading.frame_age:.0f} ms · {reading.dropped} dropped" * bool(reading.fps)
        )
