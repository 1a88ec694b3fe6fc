"""A kernel file, whose entry's arguments the user gives."""

import re
from collections.abc import Mapping
from dataclasses import replace
from math import prod
from typing import Any

from npusim.errors import InputError, unknown
from npusim.frontends.ascendc.building.kernel import KernelSource
from npusim.frontends.ascendc.forms.arguments import (
    identity_of,
    parse_number,
    parse_tensor,
    with_safe_indices,
)
from npusim.frontends.ascendc.forms.keys import KeyKernels
from npusim.frontends.ascendc.launching.job import Job, number_argument, pointer_to, room_for_arrays
from npusim.frontends.ascendc.running.child import counted, words
from npusim.frontends.operator import Operator
from npusim.frontends.plan import Call, GlobalTensor, Plan

_MEMBER = re.compile(r"\w+(?:\.\w+|\[\d+\])+", re.ASCII)


class KernelFile:
    """The numbers among the arguments, and `blocks`, are the operator's attributes, so they can be swept."""

    def __init__(
        self, source: KernelSource, blocks: int | None, arguments: Mapping[str, Any], auto_sync: bool
    ) -> None:
        members = tuple(name for name in arguments if "." in name and _MEMBER.fullmatch(name))
        self._source, self._arguments = replace(source, members=members), arguments
        self.files = list((includes := source.includes()).files)
        self._kernels, self._auto_sync = KeyKernels(includes.text, auto_sync), auto_sync
        self._arrays = room_for_arrays(includes.text)
        numbers = {name: parse_number(value) for name, value in arguments.items()}
        self._attributes: dict[str, Any] = {
            name: value for name, value in numbers.items() if value is not None
        }
        self._blocks = "launch_blocks" if "blocks" in arguments else "blocks"
        self._attributes[self._blocks] = 0 if blocks is None else blocks

    @property
    def identity(self) -> list[object]:
        return [self._auto_sync, *identity_of(self._source, self.files, self._arguments)]

    def operator(self) -> Operator:
        name = (self._source.entry or self._source.path.stem).partition("<")[0]
        return Operator(name, self, self._kernels, attributes=self._attributes)

    def __call__(self, call: Call) -> Plan:
        key = self._kernels.require(call.kernel or next(iter(self._kernels)))
        source = replace(self._source, defines=(f"TILING_KEY_VAR={key}ull", *self._source.defines))
        parameters = source.parameters(call.hardware)
        names = [parameter.name for parameter in parameters]
        for name in self._arguments:
            if (name.partition(".")[0] if name in source.members else name) not in names:
                raise unknown("parameter of the kernel,", name, names)
        given = {name.partition(".")[0] for name in self._arguments}
        if missing := [name for name in names if name not in given and name != "workspace"]:
            raise InputError(f"the kernel needs --arg NAME=VALUE for {', '.join(missing)}")
        if (blocks := call.attrs[self._blocks]) < 1:
            raise InputError("a kernel file needs --blocks N, the number of blocks to launch, from 1 up")

        tensors: dict[str, GlobalTensor] = {}
        numbers = {name: self._number(name, call) for name in self._arguments}
        encoded = b""
        for name, is_pointer in parameters:
            value = self._arguments.get(name, 0)
            if is_pointer and (numbers.get(name, 0) != 0):
                encoded += number_argument(pointer_to(len(tensors)))
                tensors[name] = parse_tensor(name, value, call)
            elif (number := numbers.get(name, 0)) is not None:
                encoded += number_argument(number)
            else:
                encoded += words(1) + counted(_struct_bytes(name, value))
            for member in (each for each in source.members if each.startswith(f"{name}.")):
                if is_pointer or (number := numbers[member]) is None:
                    raise InputError(
                        f"{member} must be a number, and {name} a struct that is passed by value"
                    )
                encoded += number_argument(number)
        workspace = pointer_to(list(tensors).index("workspace")) if "workspace" in tensors else 0
        fields = {name: number for name, number in numbers.items() if number is not None}
        return Plan(
            blocks,
            with_safe_indices(tensors) | self._arrays,
            Job(fields, source, encoded, workspace),
            kernel=str(key),
        )

    def _number(self, name: str, call: Call) -> int | float | None:
        if name in self._attributes:
            return parse_number(call.attrs[name])
        value = self._arguments[name]
        return (
            {"size": prod(call.shapes[0]), "null": 0}.get(value.strip()) if isinstance(value, str) else None
        )


def _struct_bytes(name: str, value: object) -> bytes:
    try:
        values = parse_tensor(name, value).values
    except InputError:
        values = None
    if values is None:
        raise InputError(
            f"{name} is no pointer: give a number or, for a struct, {name}.FIELD=NUMBER or a .npy file"
        )
    return values.tobytes()
