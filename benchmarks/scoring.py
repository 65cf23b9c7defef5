"""Scoring a results file for 5,000 images, beside pycocotools. Both are whole processes."""

import sys
from pathlib import Path

from benchmarks.harness import lookonce, row, run, scratch
from tests.helpers.coco_oracle import write_case


def main() -> None:
    with scratch():
        truth, results = write_case(Path(), seed=0, images=5000, classes=80, most_predictions=294)
        code = "import sys; from tests.helpers.coco_oracle import *; pycocotools_figures(*sys.argv[1:])"
        ours, theirs = (
            run(lookonce("evaluate", truth, "--results", results)),
            run([sys.executable, "-c", code, truth, results]),
        )
        row("lookonce, s", "pycocotools, s", "Ratio")
        row(ours.seconds, theirs.seconds, theirs.seconds / ours.seconds)


if __name__ == "__main__":
    main()
