"""The check of a call's dtype."""

from collections.abc import Iterable

from npusim.lang import Call, InputError


def require_dtype(operator: str, call: Call, dtypes: Iterable[str]) -> None:
    """bfloat16 counts only on a chip that has it."""
    names = [name for name in dtypes if name != "bfloat16" or call.hardware.features.bfloat16]
    if call.dtype.name not in names:
        raise InputError(
            f"{operator} does not take {call.dtype} on this platform; choose from {', '.join(names)}"
        )
