"""npusim's side of a child that launches kernels. cpp/runtime/cores.cpp is the other."""

import mmap
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from npusim.dtypes import Array
from npusim.errors import InputError, KernelError, OpaqueValueError
from npusim.frontends.ascendc.building.kernel import Library
from npusim.frontends.ascendc.replay.replay import CallRunner, LaunchLog
from npusim.frontends.ascendc.running.child import Child, Failure, Message, words
from npusim.frontends.ascendc.running.log import Reader, group_blocks
from npusim.frontends.python.record import MAX_BLOCKS, require_kind
from npusim.frontends.python.recording.recorder import Machine
from npusim.platforms import Hardware
from npusim.program.cube import CORES_OF_A_BLOCK, KernelKind, Seat
from npusim.program.memory import Buffer
from npusim.program.units import CoreKind

EXACT_NODES, MAX_NODES = 100_000, 300_000
"""Calls and loops in a launch's folded log. Past the first, scalar accesses to UB lose their addresses."""
MAX_CALLS_ON_DATA = 200_000

MachineMaker: TypeAlias = Callable[[CoreKind, Array, Callable[[int], Any]], Machine]
"""Makes what runs a core's instructions, from its kind, the bytes of its UB and a way to the other cores'."""


class SharedMemory:
    """GM, from address 0, and each core's UB. Pages that nothing touches cost nothing."""

    def __init__(self, hardware: Hardware, gm_bytes: int) -> None:
        self.files = (os.memfd_create("gm"), os.memfd_create("ub"))
        sizes = (gm_bytes, hardware.cores * hardware.ub.physical_bytes)
        for file, size in zip(self.files, sizes, strict=True):
            os.ftruncate(file, size)
        self.gm, ub = (np.frombuffer(mmap.mmap(file, 0), np.uint8) for file in self.files)
        self.ub = ub.reshape(hardware.cores, -1)

    def __del__(self) -> None:
        for file in self.files:
            os.close(file)


@dataclass
class Conversation:
    """Without `machines` there is no data, but for the chunks of inputs that `fill` is asked for.

    `tensors` are in the order of their tags. Past the limit of calls on data, a run that `may_drop_data`
    goes on without.
    """

    library: Library
    hardware: Hardware
    memory: SharedMemory
    machines: MachineMaker | None
    may_drop_data: bool = False
    fill: Callable[[Buffer, int, int], None] | None = None
    tensors: list[Buffer] = field(default_factory=list)
    texts: dict[int, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.child = Child(self.library.path, self.memory.files)

    @contextmanager
    def blaming_the_source(self) -> Iterator[None]:
        """Stop the child afterwards, and turn its death into an error."""
        try:
            yield
        except Failure as failure:
            line = self.library.sites[failure.site]
            if failure.cause == "data":
                limit = f"{MAX_CALLS_ON_DATA:,} calls"
                raise OpaqueValueError(
                    f"the kernel's path depends on data, and a run on data ends at {limit}", line
                ) from None
            text = f"does more than {MAX_NODES:,} things that follow no loop; try a smaller shape"
            text = text if failure.cause == "length" else str(failure)
            if not failure.site:
                raise InputError(f"the code in {os.path.basename(line.file)} {text}") from None  # noqa: PTH119
            raise KernelError(f"the kernel {text}", line) from None
        finally:
            self.child.close()

    def tensor_words(self, buffer: Buffer, has_values: int) -> bytes:
        """Add a tensor, and return what `npusim_add_tensor` reads."""
        self.tensors.append(buffer)
        return self._settings() + words(buffer.address, buffer.bytes, has_values)

    def receive(self) -> tuple[Message, Array] | None:
        while message := self.child.receive():
            kind, data = message
            if kind is not Message.TEXT:
                return kind, np.frombuffer(data, np.int64)
            self.texts[int.from_bytes(data[:8], "little")] = data[8:].decode(errors="replace")
        return None

    def launch(self, blocks: int, kernel: KernelKind) -> LaunchLog:
        """Serve a launch that the child has announced."""
        if not 0 <= blocks <= MAX_BLOCKS:
            raise InputError(f"the launch asks for {blocks:,} blocks; it may have 0 to {MAX_BLOCKS:,}")
        require_kind(kernel, self.hardware)
        self.child.send(self._settings(kernel))
        logs, calls = [np.zeros(0, np.int64)] * blocks * sum(CORES_OF_A_BLOCK[kernel]), 0
        runners: dict[int, CallRunner] = {}
        machines: dict[int, Machine] = {}

        def machine(index: int) -> Machine:
            assert self.machines
            if index not in machines:
                ub = self.memory.ub[index % self.hardware.cores]
                machines[index] = self.machines(
                    Seat(kernel, blocks, index).kind(self.hardware.arch), ub, machine
                )
            return machines[index]

        try:
            while (message := self.receive()) and message[0] is not Message.LAUNCHED:
                kind, data = message
                if kind is Message.LOG:
                    logs[data[-1]] = data[:-1]
                    runners.pop(int(data[-1]), None), machines.pop(int(data[-1]), None)
                elif kind is Message.RUN:
                    if (index := int(data[-1])) not in runners:
                        seat = Seat(kernel, blocks, index)
                        runners[index] = CallRunner(self.hardware, self.tensors, seat, machine(index))
                    calls += runners[index].run(Reader(data[:-1], self.library.sites, self.texts).read())
                    self._go_on(calls)
                elif kind is Message.FILL and self.fill:
                    self.fill(self.tensors[data[0]], int(data[1]), int(data[2]))
                    self.child.send(words(1))
            if not message:
                raise Failure("exit", "ended the process inside a kernel")
        except Failure as failure:
            if failure.cause != "queue":  # which the replay explains
                raise
        groups = group_blocks(logs, self.library.sites, self.texts)
        return LaunchLog(groups, [buffer.name for buffer in self.tensors], kernel)

    def _go_on(self, calls: int) -> None:
        if calls > MAX_CALLS_ON_DATA:
            if not self.may_drop_data:
                raise InputError(
                    f"the kernel makes over {MAX_CALLS_ON_DATA:,} calls, the limit on data; if it is "
                    "no endless loop, try a smaller shape"
                )
            self.machines = None
        self.child.send(words(self.machines is not None))

    def _settings(self, kernel: KernelKind = "vector") -> bytes:
        gm, ub = self.memory.files
        sizes = (self.hardware.ub.physical_bytes, self.hardware.cores, EXACT_NODES, MAX_NODES)
        return words(
            self.machines is not None, gm, self.memory.gm.size, ub, *sizes, *CORES_OF_A_BLOCK[kernel]
        )
