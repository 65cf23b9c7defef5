"""How well tracking and `--fast` follow people in the two MOT clips."""

import detector
from benchmarks.harness import VIDEOS, row
from tests.helpers import mot


def main() -> None:
    model = detector.load()
    row("Clip", "IDF1", "AP50", "AP50 with --fast", "Frames carried, %")
    for clip in mot.CLIPS:
        tracked, every, fast = (
            [(result.detections, result.carried) for result in model.video(VIDEOS / f"{clip}.mp4", **options)]
            for options in ({"track": True}, {"conf": 0.01}, {"conf": 0.01, "fast": True})
        )
        scores = (mot.person_ap50(VIDEOS, clip, [found for found, _ in each]) for each in (every, fast))
        carried = 100 * sum(was_carried for _, was_carried in fast) / len(fast)
        row(clip, mot.idf1(VIDEOS, clip, [found for found, _ in tracked]), *scores, carried)


if __name__ == "__main__":
    main()
