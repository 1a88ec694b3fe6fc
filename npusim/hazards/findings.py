"""What a check found, and the grouping of repeats."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from npusim.program.instructions import Line, Pipe
from npusim.program.memory import Buffer

Severity: TypeAlias = Literal["error", "warning"]


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One fault, described by its first occurrence. `cores` has every core on which it occurs.

    `start` and `stop` are byte offsets in `buffer`. `other_line` is the other instruction of a pair.
    """

    kind: str
    severity: Severity
    message: str
    fix: str = ""
    line: Line | None = None
    other_line: Line | None = None
    cores: tuple[int, ...] = ()
    pipes: tuple[Pipe, ...] = ()
    buffer: Buffer | None = None
    start: int | None = None
    stop: int | None = None

    def to_dict(self) -> dict[str, Any]:
        """An entry of `findings` in the JSON of `npusim run --check`."""
        return {
            "kind": self.kind,
            "severity": self.severity,
            "message": self.message,
            "fix": self.fix,
            "line": self.line and f"{self.line.file}:{self.line.number}",
            "other_line": self.other_line and f"{self.other_line.file}:{self.other_line.number}",
            "cores": list(self.cores),
            "pipes": [pipe.name for pipe in self.pipes],
            "space": self.buffer and self.buffer.space,
            "buffer": self.buffer and str(self.buffer),
            "start": self.start,
            "stop": self.stop,
        }
