"""What a check found, and the grouping of repeats."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, TypeAlias

from npusim.program.instructions import Line
from npusim.program.memory import Buffer, Span
from npusim.program.units import Pipe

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

    @property
    def space(self) -> str | None:
        return self.buffer.space if self.buffer else None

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
            "space": self.space,
            "buffer": self.buffer and str(self.buffer),
            "start": self.start,
            "stop": self.stop,
        }


class Site(NamedTuple):
    """An instruction as a finding names it."""

    core: int
    pipe: Pipe
    line: Line
    name: str = "the call"
    span: Span | None = None

    def __str__(self) -> str:
        return f"{self.name} at {self.line}"


class Findings:
    """Findings of one kind, on the same lines, pipes and buffer, are one finding."""

    def __init__(self) -> None:
        self._groups: dict[Hashable, tuple[Finding, set[int]]] = {}

    def add(
        self,
        severity: Severity,
        kind: str,
        message: str,
        fix: str,
        site: Site,
        other: Site | None = None,
        addresses: tuple[int, int] | None = None,
    ) -> None:
        """`addresses` are the bytes concerned, if they are not all that `site` touches."""
        sites = [other, site] if other else [site]
        buffer = site.span.buffer if site.span else None
        key = (kind, severity, buffer.name if buffer else None, frozenset((s.line, s.pipe) for s in sites))
        if key not in self._groups:
            start = stop = None
            if site.span:
                start, stop = (
                    int(address) - site.span.buffer.address
                    for address in addresses or (site.span.start, site.span.stop)
                )
            finding = Finding(
                kind=kind,
                severity=severity,
                message=message,
                fix=fix,
                line=site.line,
                other_line=other.line if other else None,
                pipes=tuple(dict.fromkeys(s.pipe for s in sites)),
                buffer=buffer,
                start=start,
                stop=stop,
            )
            self._groups[key] = finding, set()
        self._groups[key][1].update(s.core for s in sites)

    def include(self, finding: Finding) -> None:
        """One that belongs to no instruction."""
        self._groups[finding] = finding, set()

    def grouped(self) -> list[Finding]:
        """Errors first, and otherwise in the order found."""
        found = [replace(finding, cores=tuple(sorted(cores))) for finding, cores in self._groups.values()]
        return sorted(found, key=lambda finding: finding.severity != "error")
