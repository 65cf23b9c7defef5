"""The report's charts, as SVG images whose text the browser draws, in any script."""

import base64
import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Concatenate, ParamSpec

import matplotlib
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from detector.evaluation.average_precision import COCO_RECALLS
from detector.evaluation.model_result import ModelResult
from detector.ops.matching import Tally
from detector.system.wording import clock

Data = ParamSpec("Data")

COLOURS = ("#0b84d8", "#e8830c", "#12a06b", "#9b5de5", "#d6336c", "#6b7280")
_GREY = "#808896"  # Legible on a light page and on a dark one.
_STYLE: Any = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.family": "sans-serif",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "axes.prop_cycle": cycler(color=COLOURS),
    **dict.fromkeys(
        ("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color", "grid.color"), _GREY
    ),
}
_MOST_BARS, _MOST_POINTS = 24, 400


def data_uri(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _chart(
    width: float, height: float
) -> Callable[[Callable[Concatenate[Axes, Data], None]], Callable[Data, str]]:
    """Makes a function that draws on axes into one that returns an image's address."""

    def decorate(draw: Callable[Concatenate[Axes, Data], None]) -> Callable[Data, str]:
        def chart(*arguments: Data.args, **options: Data.kwargs) -> str:
            svg = io.BytesIO()
            with matplotlib.rc_context(_STYLE), warnings.catch_warnings(action="ignore"):
                figure = Figure(figsize=(width, height), layout="constrained")
                draw(figure.subplots(), *arguments, **options)
                figure.savefig(svg, format="svg", transparent=True, metadata={"Date": None})
            return data_uri(svg.getvalue(), "image/svg+xml")

        return chart

    return decorate


@_chart(5.2, 3.6)
def speed_against_accuracy(axes: Axes, results: Sequence[ModelResult]) -> None:
    for result in results:
        axes.plot(
            result.milliseconds or 0,
            100 * result.evaluation.overall.coco_ap,
            "o",
            markersize=10,
            label=result.name,
        )
    axes.margins(0.2)
    axes.set(
        xlabel="milliseconds an image", ylabel="COCO AP", xlim=(0, None), ylim=(0, axes.get_ylim()[1] * 1.15)
    )
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.18), ncols=2)  # Inside, its marks look like data.


def _curves(axes: Axes, results: Sequence[ModelResult], class_ids: Sequence[int]) -> None:
    for result in results:
        precision = np.mean(
            [result.evaluation.curves[c].precision_at(COCO_RECALLS) for c in class_ids], axis=0
        )
        axes.plot(COCO_RECALLS, precision, label=result.name)
    axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02))


@_chart(5.2, 3.6)
def mean_curves(axes: Axes, results: Sequence[ModelResult]) -> None:
    _curves(axes, results, list(results[0].evaluation.curves))
    axes.legend(loc="lower left")


@_chart(2.7, 2.2)
def class_curves(axes: Axes, results: Sequence[ModelResult], class_id: int) -> None:
    _curves(axes, results, [class_id])


@_chart(10.6, 3.6)
def gains_and_losses(axes: Axes, first: ModelResult, other: ModelResult, colour: str) -> None:
    rows = zip(first.evaluation.classes.values(), other.evaluation.classes.values(), strict=True)
    gaps = sorted((100 * (b.coco_ap - a.coco_ap), a.name) for a, b in rows)
    gaps = gaps if len(gaps) <= _MOST_BARS else gaps[: _MOST_BARS // 2] + gaps[-_MOST_BARS // 2 :]
    values, names = zip(*gaps, strict=True)
    axes.bar(range(len(values)), values, color=[colour if value > 0 else COLOURS[0] for value in values])
    axes.set_xticks(range(len(names)), [name[:24] for name in names], rotation=40, ha="right")
    axes.set(ylabel="difference in COCO AP")


@_chart(10.6, 2.8)
def agreement_over_time(axes: Axes, by_second: dict[int, Tally]) -> None:
    shares = [np.nan if tally.share is None else 100 * tally.share for tally in by_second.values()]
    axes.plot(list(by_second), shares, ".-")
    axes.set(xlabel="seconds", ylabel="agreement, %", ylim=(0, 103))


@_chart(10.6, 2.8)
def over_time(axes: Axes, series: Mapping[str, Mapping[int, float]], what: str) -> None:
    """Each series has a mean for each second. A long video's are averaged further."""
    for values in series.values():
        seconds, means = np.array(list(values.items())).T
        parts = np.array_split(np.arange(len(seconds)), min(len(seconds), _MOST_POINTS))
        axes.stairs(
            [means[part].mean() for part in parts],
            [*(seconds[part[0]] for part in parts), seconds[-1] + 1],
            baseline=None,
            linewidth=1.8,
        )
    axes.xaxis.set_major_formatter(lambda seconds, _: clock(max(seconds, 0)).removesuffix(".0"))
    axes.set(xlabel="time", ylabel=what, ylim=(0, None))
    axes.margins(x=0)
    axes.legend(axes.patches, list(series), loc="upper left", bbox_to_anchor=(1, 1))


@_chart(5.2, 3.0)
def dwell_times(axes: Axes, visits: Mapping[str, Sequence[float]]) -> None:
    axes.hist(list(visits.values()), bins=12, stacked=True, rwidth=0.9)
    axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    axes.set(xlabel="seconds in the zone", ylabel="visits")
    axes.legend(axes.containers, list(visits), loc="lower left", bbox_to_anchor=(0, 1))
