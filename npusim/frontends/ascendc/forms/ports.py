"""Giving each input and output of a folder's operator its tensors, from a call and the `--arg`s."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from npusim.dtypes import dtype_name, parse_dtype
from npusim.errors import InputError, unknown
from npusim.frontends.ascendc.forms.arguments import parse_number, parse_tensor
from npusim.frontends.ascendc.forms.definition import DYNAMIC, OPTIONAL, Port, combinations
from npusim.frontends.plan import Call, GlobalTensor, Shape


class Ports:
    """`tensors` has a list for each port. An output that the user did not give has no shape yet."""

    def __init__(
        self, operator: str, ports: Sequence[Port], call: Call, arguments: Mapping[str, Any]
    ) -> None:
        self.ports, self._operator, self._dtype = ports, operator, dtype_name(call.dtype)
        for name in set(arguments) - {port.name for port in ports}:
            raise unknown(f"input or output of {operator},", name, dict.fromkeys(port.name for port in ports))
        named = {at: arguments[port.name] for at, port in enumerate(ports) if port.name in arguments}
        numbers = {at: number for at, value in named.items() if (number := parse_number(value)) is not None}
        self.given = {at: _listed(ports[at], value, call) for at, value in named.items() if at not in numbers}
        self._fixed = {at: dtype_name(tensors[0].dtype) for at, tensors in self.given.items() if tensors}
        self.dtypes = self._choose(self._fixed)
        for at, number in numbers.items():
            self.given[at] = [parse_tensor(ports[at].name, f"{self.dtypes[at]}:[{number}]")]
        shapes = self._shapes(call.shapes)
        longest = max([1, *map(len, shapes.values()), *map(len, self.given.values())])
        for at, port in enumerate(ports):
            if not port.is_input:
                shapes[at] = [()] * (longest if port.option == DYNAMIC else 1)
        self.tensors = [
            self.given.get(at, [GlobalTensor(shape, parse_dtype(dtype)) for shape in shapes.get(at, [])])
            for at, dtype in enumerate(self.dtypes)
        ]
        names = [port.name for port in ports]
        self.tensors = [self.tensors[names.index(name)] for name in names]  # an output in place is its input

    @property
    def outputs(self) -> dict[str, list[GlobalTensor]]:
        return {
            port.name: each for port, each in zip(self.ports, self.tensors, strict=True) if not port.is_input
        }

    @property
    def open_outputs(self) -> list[int]:
        """Those that are neither given nor in place."""
        inputs = {port.name for port in self.ports if port.is_input}
        return [at for at, port in enumerate(self.ports) if port.name not in inputs and at not in self.given]

    def settle_outputs(self, inferred: Sequence[tuple[str | None, Shape]]) -> None:
        """Take the shapes that the host found, and its types if the definition allows them."""
        found = iter(inferred)
        for at, port in enumerate(self.ports):
            results = [] if port.is_input else [next(found, (None, ())) for _ in self.tensors[at]]
            if at not in self.open_outputs:
                continue
            if port.has_computed_shape:  # the kernel says how much of it is used
                most = max(prod(tensor.shape) for tensors in self.tensors for tensor in tensors)
                results = [(name, (most,) if min(shape, default=0) < 0 else shape) for name, shape in results]
            if any(extent < 0 for _, shape in results for extent in shape):
                raise InputError(
                    f"the shape of {port.name} depends on data; add --arg {port.name}=out:DTYPE:SHAPE"
                )
            wanted = dict(enumerate(self.dtypes[:at])) | self._fixed | {at: results[0][0] or self.dtypes[at]}
            self.dtypes = next(combinations(self.ports, self._dtype, wanted), self.dtypes)
            dtype = parse_dtype(self.dtypes[at])
            self.tensors[at] = [GlobalTensor(shape, dtype) for _, shape in results]

    def _choose(self, fixed: Mapping[int, str]) -> list[str]:
        """Of the combinations with the call's type, one that has it first and most."""
        found = [each for each in combinations(self.ports, self._dtype, fixed) if self._dtype in each]
        if not found:
            valid = dict.fromkeys(name for port in self.ports[:1] for name in port.dtypes if name)
            beside = " beside the types of those --args" if fixed else ""
            raise InputError(
                f"{self._operator} does not take {self._dtype}{beside} here, but {', '.join(valid)}"
            )
        return max(found, key=lambda each: (-each.index(self._dtype), each.count(self._dtype)))

    def _shapes(self, shapes: Sequence[Shape]) -> dict[int, list[Shape]]:
        """One shape serves every required input. Further ones go to a list, or else to optional inputs."""
        inputs = [at for at, port in enumerate(self.ports) if port.is_input]
        if len(shapes) == len(inputs) > 1:
            return {at: [shape] for at, shape in zip(inputs, shapes, strict=True)}
        inputs = [at for at in inputs if at not in self.given]
        needed = [at for at in inputs if self.ports[at].option != OPTIONAL]
        if len(shapes) == 1:
            return {at: [(1,) if self.ports[at].is_scalar else shapes[0]] for at in needed}
        counts, spare = dict.fromkeys(needed, 1), len(shapes) - len(needed)
        lists = [at for at in inputs if self.ports[at].option == DYNAMIC]
        if lists and spare > 0 and not spare % len(lists):
            counts |= dict.fromkeys(lists, 1 + spare // len(lists))
        else:
            counts |= dict.fromkeys([at for at in inputs if at not in needed][: max(spare, 0)], 1)
        if sum(counts.values()) != len(shapes):
            names = ";".join(self.ports[at].name for at in inputs)
            raise InputError(
                f"{self._operator} takes the shapes {names}, or one for all, but got {len(shapes)}"
            )
        rest = iter(shapes)
        return {at: [next(rest) for _ in range(counts[at])] for at in sorted(counts)}

    def named(self) -> dict[str, GlobalTensor]:
        """The tensors of a plan, with their roles. Those of a list are NAME_0, NAME_1 and so on."""
        found: dict[str, GlobalTensor] = {}
        for port, tensors in zip(self.ports, self.tensors, strict=True):
            for name, tensor in zip(names_of(port, len(tensors)), tensors, strict=True):
                role: Any = "input" if port.is_input else "inout" if name in found else "output"
                values = tensor.values
                if port.first_value is not None and values is None:
                    values = np.broadcast_to(np.array(port.first_value).astype(tensor.dtype), tensor.shape)
                found[name] = replace(tensor, role=role, values=values)
        return found


def names_of(port: Port, count: int) -> list[str]:
    return [f"{port.name}_{item}" if port.option == DYNAMIC else port.name for item in range(count)]


def _listed(port: Port, value: Any, call: Call) -> list[GlobalTensor]:
    if isinstance(value, str) and value.strip() == "null" and port.option == OPTIONAL:
        return []
    is_list = port.option == DYNAMIC and isinstance(value, str | list | tuple)
    items = [value] if not is_list else value.split(";") if isinstance(value, str) else value
    return [parse_tensor(port.name, item, call) for item in items]
