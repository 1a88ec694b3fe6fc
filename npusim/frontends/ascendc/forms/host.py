"""Asking an operator's host code for its definition, its output shapes and its tiling."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from npusim.dtypes import dtype_name
from npusim.errors import InputError
from npusim.frontends.ascendc.building.chips import ai_cores, chip_of
from npusim.frontends.ascendc.forms.arguments import parse_number
from npusim.frontends.ascendc.forms.definition import CODES, DTYPES, Description
from npusim.frontends.ascendc.running.child import Child, Failure, counted, words
from npusim.frontends.plan import GlobalTensor, Shape
from npusim.platforms import Hardware
from npusim.program.instructions import Line

_DESCRIBE, _INFER, _TILE = range(3)
MAX_RANK = 25
MAX_SEEN_BYTES = 2**16
"""Host code can read the values of an input up to this size."""


class Question(NamedTuple):
    """Each port has a tensor, or none if it is absent, or several if it is a list."""

    operator: str
    hardware: Hardware
    inputs: Mapping[str, Sequence[GlobalTensor]]
    outputs: Mapping[str, Sequence[GlobalTensor]]
    attributes: Sequence[bytes]

    def encoded(self) -> bytes:
        chip = self.hardware
        sizes = (chip.ub.bytes, chip.l2.bytes, chip.hbm.bytes, chip_of(chip).system_workspace_bytes)
        parts = [words(chip.arch, chip.cores, ai_cores(chip), *sizes), counted(self.operator.encode())]
        for side in (self.inputs, self.outputs):
            parts.append(words(len(side)))
            for name, tensors in side.items():
                parts += [words(len(tensors)), *(counted(name.encode()) + _encoded(each) for each in tensors)]
        return b"".join([*parts, words(len(self.attributes)), *self.attributes])


def _encoded(tensor: GlobalTensor) -> bytes:
    if len(tensor.shape) > MAX_RANK:
        raise InputError(f"a tensor has {len(tensor.shape)} axes, over the limit of {MAX_RANK}")
    is_seen = tensor.values is not None and tensor.values.nbytes <= MAX_SEEN_BYTES
    values = np.ascontiguousarray(tensor.values, tensor.dtype).tobytes() if is_seen else b""
    return words(CODES[dtype_name(tensor.dtype)], len(tensor.shape), *tensor.shape) + counted(values)


class Tiling(NamedTuple):
    """`read` has the places of the inputs whose values the function looked at."""

    key: int
    blocks: int
    workspace_bytes: int
    schedule_mode: int
    data: bytes
    fields: Mapping[str, Any]
    read: Sequence[int]


class Host:
    """One process answers all questions, until it dies."""

    def __init__(self, library: Path, name: str) -> None:
        self._library, self._name = library, name
        self._child: Child | None = None
        self._lock = Lock()

    @cached_property
    def description(self) -> Description:
        return Description(self._ask("definition", words(_DESCRIBE)))

    def infer(self, question: Question) -> tuple[list[tuple[str | None, Shape]], bool]:
        """Each output's type and shape, and whether the operator has a function for the shapes."""
        lines = self._ask("InferShape function", words(_INFER) + question.encoded())
        outputs = [
            (DTYPES.get(int(line[1])), tuple(map(int, re.findall(r"-?\d+", line[2]))))
            for line in lines
            if line[0] == "output"
        ]
        return outputs, lines[0][2] == "1"

    def tile(self, question: Question) -> Tiling:
        lines = self._ask("tiling function", words(_TILE) + question.encoded())
        found = {line[0]: line[1:] for line in lines}
        *numbers, data = found["tiling"]
        key, blocks, workspace, mode = map(int, numbers)
        read = [int(line[1]) for line in lines if line[0] == "read"]
        return Tiling(key, blocks, workspace, mode, bytes.fromhex(data), _fields(found["fields"][0]), read)

    def _ask(self, what: str, request: bytes) -> list[list[str]]:
        with self._lock:
            child, self._child = self._child, None
            if not child or child.owner != os.getpid():
                child = Child(self._library)
            try:
                child.send(request)
                if not (message := child.receive()):
                    raise Failure("exit", f"ended its process with status {child.status}")
            except Failure as failure:
                child.close()
                raise InputError(f"the {what} of {self._name} {failure}") from None
            self._child = child
        lines = [line.split("\t") for line in message[1].decode(errors="replace").split("\n") if line]
        if lines and lines[0][0] == "status" and lines[0][1] != "0":
            said = [
                f": {Line(line[1], int(line[2]))}: {' '.join(line[3:]).strip()}"
                for line in lines
                if line[0] == "error"
            ]
            raise InputError(f"the {what} of {self._name} refuses the call{''.join(said)}")
        return lines


def _fields(dump: str) -> dict[str, Any]:
    """The numbers in what `__builtin_dump_struct` printed. A macro's field ends in an underscore."""
    found = re.findall(r"(\w+?)_? = (-?[\d.]+)(?= |$)", dump)
    return {name: parse_number(text) for name, text in found if name not in ("key", "cores")}
