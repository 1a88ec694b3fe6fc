"""What the operators' NumPy references share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def widened(*inputs: NDArray[Any]) -> list[NDArray[Any]]:
    """Two-byte types are computed in float32, and rounded once at the end."""
    return [x.astype(np.float32) if x.itemsize == 2 else x for x in inputs]
