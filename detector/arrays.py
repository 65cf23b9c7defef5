"""Names for the array types that the package passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Pixels = NDArray[Any]
"""Eight-bit pixels: `(height, width, 3)` RGB, unless a function says otherwise."""
Size = tuple[int, int]
"""Width, height."""
