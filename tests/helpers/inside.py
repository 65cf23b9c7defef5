"""Reading the arithmetic that the window shows for one box, as a member of the audience would."""

import math
import re

import numpy as np
import pytest

_IN_PIXELS = ("centre x", "centre y", "width", "height")


def figures(lines):
    """A minus that stands apart is an operator."""
    return {title: [float(each) for each in re.findall(r"-?\d+\.?\d*", text)] for title, text in lines}


def worked_out(lines, picture):
    """Checks each sum, and returns the box that they lead to."""
    results = {}
    for title, text in lines:
        if " = " in text:
            formula, result = text.replace("×", "*").split(" = ")
            results[title] = float(result)
            value = eval(formula, {"σ": lambda x: 1 / (1 + math.exp(-x)), "exp": math.exp})
            assert value == pytest.approx(float(result), rel=2e-3, abs=0.08 if title in _IN_PIXELS else 2e-3)
    centre = np.array([results["centre x"], results["centre y"]])
    half = np.array([results["width"], results["height"]]) / 2
    scale = figures(lines)["to picture"]
    return np.clip([(centre - half) * scale, (centre + half) * scale], 0, picture).ravel()
