"""Noticing where NumPy's scalars wrap in an operator's code, as the integers of C do."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from types import SimpleNamespace

import numpy as np

OVERFLOW_FIX = "keep sizes and offsets in 64 bits"


def watching_overflow(report: Callable[[str], None]) -> AbstractContextManager[object]:
    """`report` gets a message that ends with its fix, at the moment of the overflow."""

    def write(text: str) -> None:
        _, is_scalar, operation = text.strip().partition(" in scalar ")
        if is_scalar:
            report(f"this {operation} overflows its NumPy type, and wraps as in C; {OVERFLOW_FIX}")

    return np.errstate(over="log", call=SimpleNamespace(write=write))
