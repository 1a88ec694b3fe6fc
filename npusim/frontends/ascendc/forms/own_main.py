"""A file with its own `main`, which allocates, launches and checks as it would on a device."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from npusim.errors import InputError
from npusim.frontends.ascendc.building.kernel import KernelSource
from npusim.frontends.ascendc.launching.conversation import (
    MAX_CALLS_ON_DATA,
    Conversation,
    MachineMaker,
    SharedMemory,
)
from npusim.frontends.ascendc.launching.job import Job
from npusim.frontends.ascendc.running.child import Message, counted, words
from npusim.frontends.plan import GlobalTensor, Plan
from npusim.platforms import Hardware
from npusim.program.cube import KernelKind
from npusim.program.memory import TENSOR_ALIGN_BYTES, TENSORS_START, Buffer

MAX_LAUNCHES = 1000
MAX_ALLOCATIONS = 16_000


@dataclass
class MainRun:
    """Each launch is its kernel's name and a plan whose job has run."""

    launches: list[tuple[str, Plan]] = field(default_factory=list)
    status: int = 0
    printed: str = ""


def run_main(
    source: KernelSource,
    argv: Sequence[str],
    hardware: Hardware,
    memory: SharedMemory,
    machines: MachineMaker,
) -> MainRun:
    """Every launch runs on data, so that `main` finds its results."""
    talk = Conversation(source.library(hardware), hardware, memory, machines, may_drop_data=True)
    run, live = MainRun(), dict[int, bool]()  # each allocation, and whether it may have been written
    kind_of = cache(source.kind)
    with talk.blaming_the_source():
        texts = [counted(os.fsencode(each)) for each in (source.path.stem, *argv)]
        talk.child.send(words(len(texts)) + b"".join(texts))
        while message := talk.receive():
            kind, data = message
            if kind is Message.ALLOCATE:
                live[len(talk.tensors)] = False
                talk.child.send(talk.tensor_words(_allocate(talk, talk.texts[data[0]], int(data[1])), True))
            elif kind is Message.RELEASE:
                live.pop(int(data[0]), None)
            elif kind is Message.WRITTEN and data[0] in live:
                live[int(data[0])] = True
            elif kind is Message.LAUNCH:
                if len(run.launches) == MAX_LAUNCHES:
                    raise InputError(
                        f"{source.path.name} makes more than the limit of {MAX_LAUNCHES:,} launches"
                    )
                name = talk.texts[data[0]]
                run.launches.append((name, _launch(talk, int(data[1]), kind_of(name), live)))
                live = dict.fromkeys(live, True)
        run.status, run.printed = talk.child.status, talk.child.printed()
    return run


def _allocate(talk: Conversation, expression: str, size: int) -> Buffer:
    last = talk.tensors[-1] if talk.tensors else Buffer("GM", "", TENSORS_START, 0)
    address = last.address + -(-last.bytes // TENSOR_ALIGN_BYTES) * TENSOR_ALIGN_BYTES
    if not 0 <= size <= talk.memory.gm.size - address or len(talk.tensors) == MAX_ALLOCATIONS:
        raise InputError(
            f"aclrtMalloc of {size % 2**64:,} B passes device memory or the limit of {MAX_ALLOCATIONS:,} "
            "allocations; freed memory is not used again"
        )
    name = ["memory", *re.findall(r"(?<![\[\w])[A-Za-z_]\w*", expression)][-1]
    is_taken = any(buffer.name == name for buffer in talk.tensors)
    return Buffer("GM", f"{name}_{len(talk.tensors)}" if is_taken else name, address, size)


def _launch(talk: Conversation, blocks: int, kind: KernelKind, live: dict[int, bool]) -> Plan:
    tensors = {
        talk.tensors[number].name: GlobalTensor(
            (talk.tensors[number].bytes,), np.dtype(np.uint8), "inout" if is_written else "output"
        )
        for number, is_written in live.items()
    }
    job = Job({}, log=talk.launch(blocks, kind))
    dropped = f"past {MAX_CALLS_ON_DATA:,} calls nothing is computed, so main sees wrong results"
    return Plan(blocks, tensors, job, warnings=[] if talk.machines else [dropped])
