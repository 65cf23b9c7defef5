"""Training's steady rate on the data set that is given, with photos held and then streamed."""

import sys
from pathlib import Path

from benchmarks.harness import lookonce, row, run, scratch
from detector.models.runs import RunFolder


def main(data: Path) -> None:
    with scratch():
        row("Photos", "Images a second")
        for name, options in (("held", ()), ("streamed", ("--stream",))):
            run(
                lookonce(
                    "train",
                    data,
                    "-o",
                    name,
                    "--size",
                    352,
                    "--batch",
                    128,
                    "--minutes",
                    5,
                    "--compile",
                    *options,
                )
            )
            # The first part of a run goes on compiling.
            first, *_, last = (
                entry
                for entry in RunFolder(Path(name)).read_log()
                if entry["progress"] > 0.7 and "loss" in entry
            )
            row(name, round(128 * (last["step"] - first["step"]) / (last["seconds"] - first["seconds"])))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
