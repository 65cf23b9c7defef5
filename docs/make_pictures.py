"""Makes the manual's pictures from the bundled sample. Run `python -m docs.make_pictures` on a screen."""

from pathlib import Path

from PIL import Image, ImageQt

from benchmarks.window import desktop, opened, wait
from detector.media.sources import SAMPLE, Video
from gui.window import Window

DOCS = Path(__file__).resolve().parent
_SIZE, _TOUR_SIZE = (1200, 650), (960, 520)
_FRAME_MILLISECONDS = 100
_TOUR = ((None, 1.6), ("grid", 3.2), ("candidates", 4.8), ("nms", 6.2), ("box", 7.8))
"""Each view, and the second of the sample until which it shows."""


def grab(window: Window) -> Image.Image:
    return ImageQt.fromqpixmap(window.grab()).convert("RGB").resize(_TOUR_SIZE, Image.Resampling.LANCZOS)


def tour(window: Window) -> None:
    frames = []
    for view, until in _TOUR:
        if view:
            window.inside.views[view].trigger()
        while window.session.time < until:
            if window.session.time >= len(frames) * _FRAME_MILLISECONDS / 1000:
                frames.append(grab(window))
            wait(0.005)
    first, *others = frames[6:]  # Until then, the figures have not settled.
    first.save(
        DOCS / "window.webp", save_all=True, append_images=others, duration=_FRAME_MILLISECONDS, quality=50
    )


def steps_of_the_method(window: Window) -> None:
    def save(name: str) -> None:
        wait(0.5)
        assert window.stage.view
        Image.fromarray(window.stage.view.drawing.rgb()).save(DOCS / f"inside-{name}.jpg", quality=88)

    assert window.session.player
    window.session.player.play(False)
    window.session.player.seek(0)
    for view, command in window.inside.views.items():
        command.trigger()
        if view == "box":
            window.inside.pick(0.8, 0.25)
        save(view)
    for _ in range(5):
        window.inside.step.trigger()
    save("step")


def main() -> None:
    with desktop():
        window = opened(Video(SAMPLE), theme="dark")
        window.resize(*_SIZE)
        tour(window)
        steps_of_the_method(window)
        window.close()


if __name__ == "__main__":
    main()
