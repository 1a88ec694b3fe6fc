"""A Program as text.

    cores 0-1 (vector); the offsets in GM are those of core 0
      buffer tile: 4,096 B at UB 0
      for i in range(0, 400):
        add.py:12   MTE2  copy tile@0 4,096 B <- x@4,096*i 4,096 B
        add.py:13   V     adds tile@0 4,096 B <- tile@0 4,096 B; 16 repeats

After `@` comes a byte offset in the buffer. A loop counts its trips, not the kernel's own index. `s0` is a
scalar value that only a run on data knows. A sync that the kernel did not write names its issuer.
"""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from npusim.program import instructions as isa
from npusim.program.memory import Address, Affine, Buffer, PhasedSpan, Region
from npusim.program.program import Block, CoreProgram, Loop, Program
from npusim.program.scalars import Constant, Scalar, Slot
from npusim.program.sync import counter_name, pipe_of

_COUNTERS = "ijklmnopqrstuvwxyzabcdefgh"


def program_listing(program: Program) -> str:
    """Neighbouring cores that differ only in their offsets in GM are listed once."""
    lines = [f"tensors: {', '.join(f'{each} ({each.bytes:,} B)' for each in program.tensors) or 'none'}"]
    for _, group in groupby(enumerate(program.cores), lambda core: list(_core(core[1], offsets=False))):
        (first, core), *others = group
        alike = f"cores {first}-{others[-1][0]}" if others else f"core {first}"
        note = f"; the offsets in GM are those of core {first}" if others else ""
        lines += ["", f"{alike} ({core.kind.name}){note}", *_core(core, offsets=True)]
    return "\n".join(lines)


def _core(core: CoreProgram, offsets: bool) -> Iterator[str]:
    for buffer in core.buffers:
        yield f"  buffer {buffer}: {buffer.bytes:,} B at {buffer.space} {buffer.address:,}"
    yield from _Lister(offsets).block(core.body, 0, "  ")


class _Lister:
    def __init__(self, offsets: bool) -> None:
        self._offsets = offsets

    def block(self, block: Block, depth: int, indent: str) -> Iterator[str]:
        for node in block:
            if not isinstance(node, Loop):
                pipe = pipe_of(node)
                where = "all" if pipe is None else pipe.name
                yield f"{indent}{node.line!s:<20} {where:<4}  {self._text(node)}"
                continue
            name, trips, turns = _COUNTERS[depth % len(_COUNTERS)], node.trips, len(node.bodies)
            repeats = len(trips) > turns
            if repeats:
                yield f"{indent}for {name} in range({trips.start}, {trips.stop}):"
            for body, trip in zip(node.bodies, trips, strict=False):
                inner = indent + "  " * repeats
                if turns > 1 or not repeats:
                    yield (
                        f"{inner}if {name} % {turns} == {trip % turns}:"
                        if repeats
                        else f"{inner}{name} = {trip}:"
                    )
                    inner += "  "
                yield from self.block(body, depth + 1, inner)

    def _text(self, node: isa.Instruction) -> str:
        name = "".join(f"_{c.lower()}" if c.isupper() else c for c in type(node).__name__)[1:]
        match node:
            case isa.Copy():
                notes = ["past L2"] * (not node.allocate) + [
                    f"atomic {op}" for op, _ in filter(None, [node.atomic])
                ]
                return "; ".join([f"copy {self._region(node.dst)} <- {self._region(node.src)}", *notes])
            case isa.Vector():
                dst, src = (", ".join(self._region(x.region) for x in side) for side in (node.dst, node.src))
                return (
                    " ".join(filter(None, [node.name, dst, src and f"<- {src}"]))
                    + f"; {node.repeats:,} repeats"
                )
            case isa.Cube():
                dst, src = (", ".join(self._region(x.region) for x in side) for side in (node.dst, node.src))
                return " ".join(filter(None, [node.name, dst, src and f"<- {src}"]))
            case isa.Store():
                return f"store {self._region(node.region)} <- {self._scalar(node.value)}"
            case isa.Load(result=Slot() as result) | isa.Atomic(result=Slot() as result):
                return f"{name} {self._scalar(result)} <- {self._region(node.region)}"
            case isa.ScalarAccess() | isa.Preload() | isa.Clean():
                return f"{name} {'the whole DCache' if node.region is None else self._region(node.region)}"
            case isa.Arithmetic():
                args = ", ".join(map(self._scalar, node.args))
                value = f"; {self._scalar(node.result)} <- {node.op}({args})" if node.result else ""
                return f"{'divide' if node.divide else name} x {node.count:,}{value}"
            case isa.Flag() | isa.Mutex() | isa.CrossCore():
                name += f" {counter_name(node)}"
            case isa.Mark():
                name += f" {node.label!r}"
        issuer = getattr(node, "issuer", "kernel")
        return name if issuer == "kernel" else f"{name} ({issuer})"

    def _region(self, region: Region) -> str:
        start = self._offset(region.start, region.buffer)
        if isinstance(region, PhasedSpan):
            phase = self._offset(region.phase, None)
            steps = f"{region.length} B every {region.pitch:,} of {region.window:,} B"
            return f"{region.buffer}@({start} + ({phase}) % {region.pitch:,}) {steps}"
        rows = "".join(f" x {count:,} every {pitch:,}" for count, pitch in reversed(region.dims))
        return f"{region.buffer}@{f'({start})' if ' ' in start else start} {region.length:,} B{rows}"

    def _offset(self, address: Address, buffer: Buffer | None) -> str:
        base, slopes = (address.base, address.slopes) if isinstance(address, Affine) else (address, ())
        if buffer:
            base = base - buffer.address if self._offsets or buffer.is_local else 0
        terms = [f"{slope:,}*{name}" for slope, name in zip(slopes, _COUNTERS, strict=False) if slope]
        return " + ".join([f"{base:,}"] * bool(base or not terms) + terms).replace("+ -", "- ")

    def _scalar(self, scalar: Scalar) -> str:
        if isinstance(scalar, Slot):
            return f"s{scalar.number}"
        if isinstance(scalar, Constant):
            values = np.frombuffer(scalar.raw, scalar.dtype)
            return str(values[0]) if values.size == 1 else f"{values.size:,} values"
        text = self._offset(scalar.value, None) if isinstance(scalar.value, Affine) else f"{scalar.value:,}"
        return f"({text}) % {scalar.modulus:,}" if scalar.modulus else text
