"""The errors that npusim raises. Each message is one line that names the cause."""

from collections.abc import Iterable
from difflib import get_close_matches


class NpusimError(Exception):
    """The base of every error that npusim raises on purpose."""


class InputError(NpusimError, ValueError):
    """An argument, option or file cannot be used."""


class KernelError(NpusimError):
    """A kernel asks for something that the chip or the kernel API does not allow."""

    def __init__(self, message: str, line: object = None, core: int | None = None) -> None:
        super().__init__(message if line is None else f"{line}: {message}")
        self.line, self.core = line, core


class DeadlockError(KernelError):
    """A pipe waits for something that never comes."""


class OpaqueValueError(KernelError):
    """A kernel needs a loaded value, in a run without data."""


class QueueError(KernelError):
    """A kernel takes from a queue what it does not hold, or gives it what is not its own."""


class EventPoolError(QueueError):
    """No event id is left, because the kernel has allocated them."""


def unknown(what: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among the choices, with the nearest one."""
    valid = list(choices)
    near = get_close_matches(str(name), valid, n=1)
    hint = f" (did you mean {near[0]}?)" if near else ""
    listed = f"choose from {', '.join(valid)}" if valid else "there are none"
    return InputError(f"unknown {what} {str(name)[:80]!r}{hint}; {listed}")
