"""`lookonce anchors`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from detector.commands.options import OverwriteOption
from training.recipe import PRESETS, Preset

_MOST_BOXES = 10_000
_COUNTS_PLOTTED = 9


def anchors(
    data: Annotated[Path, Argument(help="A COCO, VOC or YOLO data set: its folder or annotation file.")],
    split: Annotated[
        str | None, Option(help="The split to measure.", show_default="trainval, else train")
    ] = None,
    recipe: Annotated[Preset, Option(help="modern has three levels and classic one.")] = "modern",
    count: Annotated[int, Option(min=1, max=30, help="Anchors over all levels.")] = 3,
    size: Annotated[int, Option(min=64, max=2048, help="The input size that you will train at.")] = 416,
    plot: Annotated[Path, Option(metavar="FILE", help="Where to write the plot, as PNG.")] = Path(
        "anchors.png"
    ),
    overwrite: OverwriteOption = False,
) -> None:
    """Fit anchor boxes to a data set, by k-means.

    lookonce anchors my-data
    lookonce anchors my-data --recipe classic --count 5
    """
    from dataclasses import replace

    import numpy as np

    from detector.commands.terminal import out
    from detector.datasets.discovery import find_splits
    from detector.datasets.reader import read_split
    from detector.system.outputs import Claims
    from training.anchors import cluster, coverage, format_anchors
    from training.data.splits import relative_sides
    from training.plots import plot_anchors

    with Claims(overwrite) as claims:
        picture = claims.file(plot)
        splits = find_splits(data)
        usual = next(name for name in ("trainval", "train", *splits) if name in splits)
        dataset = read_split(data, splits, split or usual)
        claims.protect(sample.image for sample in dataset.samples)
        sides = np.random.default_rng(0).permutation(relative_sides(dataset)[0] * size)[:_MOST_BOXES]
        designs = {each: cluster(sides, each) for each in sorted({*range(1, _COUNTS_PLOTTED + 1), count})}
        designed = replace(PRESETS[recipe], size=size, anchors=tuple(map(tuple, designs[count])))
        levels = [np.array(level) for level in designed.anchors_by_level]
        fits = {each: coverage(sides, design) for each, design in designs.items()}
        picture.save(plot_anchors(sides, levels, fits))

    out.print(f"{dataset.title}, at size {size}", *dataset.notes, sep="\n")
    out.print("\nanchors  mean best IoU  share above 0.5")
    for each, (mean, share) in fits.items():
        out.print(f"{each:7}  {mean:13.3f}  {share:15.1%}")
    out.print()
    for stride, level in zip(designed.strides, levels, strict=True):
        out.print(f"Stride {stride}: {format_anchors(level)}")
    out.print(f"The plot is {plot}. To use these, train with:")
    out.print(f"  --recipe {recipe} --size {size} --anchors {format_anchors(designs[count])}")
