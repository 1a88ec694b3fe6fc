"""One launch of a compiled entry, ready to run."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from npusim.dtypes import Array
from npusim.frontends.ascendc.building.kernel import KernelSource
from npusim.frontends.ascendc.launching.conversation import Conversation, MachineMaker, SharedMemory
from npusim.frontends.ascendc.replay.replay import LaunchLog, replay
from npusim.frontends.ascendc.running.child import Failure, Message, words
from npusim.frontends.ascendc.running.log import FIRST_TENSOR, TAG_SHIFT
from npusim.frontends.plan import CompiledTiling, GlobalTensor, Plan, seeded_values
from npusim.frontends.python.core import Core
from npusim.frontends.python.record import lay_out
from npusim.platforms import Hardware
from npusim.program.memory import Buffer

_CONSTANTS = "gm_arrays"


def room_for_arrays(text: str) -> dict[str, GlobalTensor]:
    """For a source with `__gm__` arrays of its own, the tensor into which its process puts them."""
    if not re.search(r"\b__gm__[\w\s:]+\[[^\]]*\][^;(){]*[={]", text):
        return {}
    return {_CONSTANTS: GlobalTensor((2**20,), np.dtype(np.uint8), "workspace", np.zeros(2**20, np.uint8))}


def pointer_to(number: int) -> int:
    """The address that a kernel is given for a plan's tensor."""
    return FIRST_TENSOR + number << TAG_SHIFT


def number_argument(value: float) -> bytes:
    """As `receive_argument` of cpp/kernel/entry.h reads it."""
    return (
        words(0, value if isinstance(value, int) else int(np.nan_to_num(value))) + np.float64(value).tobytes()
    )


class Job(CompiledTiling, Mapping[str, Any]):
    """The `tiling` of a source operator's plan. As a mapping it has the fields to show.

    A launch that has run already has its `log`, and needs no `source`.
    """

    def __init__(
        self,
        fields: Mapping[str, Any],
        source: KernelSource | None = None,
        arguments: bytes = b"",
        workspace: int = 0,
        log: LaunchLog | None = None,
    ) -> None:
        self._fields, self._source, self._arguments, self._workspace = fields, source, arguments, workspace
        self.log = log

    def __getitem__(self, name: str) -> Any:
        return self._fields[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def run(
        self, plan: Plan, hardware: Hardware, memory: SharedMemory, machines: MachineMaker | None
    ) -> Plan:
        """The plan with its log. Without `machines`, a path that needs data raises OpaqueValueError."""
        assert self._source
        buffers = lay_out(plan, hardware)

        def fill(buffer: Buffer, offset: int, size: int) -> None:
            data = _first_values(plan, buffer.name, offset, min(size, buffer.bytes - offset))
            memory.gm[buffer.address + offset :][: data.size] = data

        talk = Conversation(self._source.library(hardware), hardware, memory, machines, fill=fill)
        with talk.blaming_the_source():
            tensors = [
                talk.tensor_words(
                    buffers[name],
                    (tensor.role == "input" or (tensor.role == "workspace" and tensor.values is not None))
                    + (name == _CONSTANTS),
                )
                for name, tensor in plan.tensors.items()
            ]
            talk.child.send(
                b"".join([words(len(tensors)), *tensors, self._arguments, words(self._workspace, plan.cores)])
            )
            message = talk.receive()
            if not message or message[0] is not Message.LAUNCH:
                raise Failure("exit", f"ended before its launch: {talk.child.printed(300).strip()}")
            return replace(plan, tiling=Job(self._fields, log=talk.launch(plan.cores, self._source.kind())))


def _first_values(plan: Plan, name: str, offset: int, size: int) -> Array:
    """Bytes of an input. Each chunk of a large seeded one is like the first."""
    tensor = plan.tensors[name]
    if tensor.values is not None:
        return (
            np.ascontiguousarray(tensor.values, tensor.dtype)
            .reshape(-1)
            .view(np.uint8)[offset : offset + size]
        )
    count = min(prod(tensor.shape), -(-size // tensor.dtype.itemsize))
    return seeded_values(tensor, 0, list(plan.tensors).index(name), (count,)).view(np.uint8)


def replay_job(core: Core, job: Job, /, **tensors: object) -> None:
    """The function of every source operator's Kernel."""
    assert job.log, "launch/source.py runs a job before it is recorded"
    replay(core, job.log)
