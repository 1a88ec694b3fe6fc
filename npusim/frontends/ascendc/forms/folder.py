"""An operator folder: op_host's tiling function picks the key, the blocks and the data for op_kernel."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from npusim.dtypes import Array
from npusim.errors import InputError, unknown
from npusim.frontends.ascendc.building.chips import chip_of, is_known
from npusim.frontends.ascendc.building.host import build_host
from npusim.frontends.ascendc.building.includes import Includes
from npusim.frontends.ascendc.building.kernel import KernelSource
from npusim.frontends.ascendc.building.source import without_comments
from npusim.frontends.ascendc.forms import layout
from npusim.frontends.ascendc.forms.arguments import identity_of, with_safe_indices
from npusim.frontends.ascendc.forms.definition import CODES, DYNAMIC, Config, Definition, Port
from npusim.frontends.ascendc.forms.host import MAX_SEEN_BYTES, Host, Question
from npusim.frontends.ascendc.forms.keys import KeyKernels
from npusim.frontends.ascendc.forms.ports import Ports, names_of
from npusim.frontends.ascendc.launching.job import Job, number_argument, pointer_to, room_for_arrays
from npusim.frontends.operator import Operator
from npusim.frontends.plan import Call, GlobalTensor, Plan, Shape, seeded_values
from npusim.platforms import Hardware

_USUAL_ARCH = 2201
_PROBED_EXTENTS = (1, 16, 100, 512, 2048, 16384, 200_001, 2**22)
_C_TYPES = {
    "float32": "float",
    "float16": "half",
    "float64": "double",
    "bool": "bool",
    "complex64": "int64_t",
}


class _Build(NamedTuple):
    """The operator on one architecture."""

    host: Host
    definition: Definition
    config: Config
    source: KernelSource
    kernel_text: str
    arrays: dict[str, GlobalTensor]
    warnings: list[str]


class Folder:
    """`settings` has the folder as its path, and the user's include folders, defines and entry."""

    def __init__(self, settings: KernelSource, arguments: Mapping[str, Any], auto_sync: bool | None) -> None:
        self._path, self._settings, self._arguments = settings.path, settings, arguments
        if not all((self._path / part).is_dir() for part in ("op_host", "op_kernel")):
            raise InputError(
                f"{self._path} is no operator folder: it needs op_host and op_kernel; "
                "else name a kernel's file, or the file with main"
            )
        self._folders = (*settings.folders, *layout.include_folders(self._path))
        self._hosts: dict[tuple[Path, ...], Host] = {}
        self._builds: dict[int, _Build] = {}
        self._picked: dict[str, set[str | None]] = {}
        self._others = self._other_operators()
        definition = self._definition(self._host(_USUAL_ARCH))
        self._name = definition.name
        self._attributes = {each.name: each.default for each in definition.attributes}
        if auto_sync is None:
            auto_sync = layout.auto_sync_of(self._path, self._name, self._others)
        self._auto_sync = auto_sync

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_hosts": {}, "_builds": {}}

    @property
    def files(self) -> list[Path]:
        return list(Includes(sorted(layout.all_sources(self._path)), self._folders).files)

    @property
    def identity(self) -> list[object]:
        return [self._auto_sync, *identity_of(self._settings, self.files, self._arguments)]

    @cached_property
    def _kernels(self) -> KeyKernels:
        files = layout.sources(self._path / "op_kernel", _USUAL_ARCH)
        if self._others:
            files = [path for path in files if layout.plain(path.stem) not in map(layout.plain, self._others)]
        return KeyKernels(Includes(files, self._folders).text, self._auto_sync, self._may_pick)

    def _may_pick(self, key: str, call: Call) -> bool:
        """Whether the tiling picks a key for some size of this call. Others may be for another dtype."""
        if key == self._key_for(call, call.shapes):
            return True
        probes = tuple(
            tuple((first, *shape[1:-1], last)[: len(shape)] for shape in call.shapes)
            for first, last in product(_PROBED_EXTENTS, repeat=2)
            if first * last <= 2**29
        )
        if (form := repr((call.hardware, call.dtype, call.attrs, probes[0]))) not in self._picked:
            self._picked[form] = {self._key_for(call, shapes) for shapes in dict.fromkeys(probes)}
        return key in self._picked[form]

    def _key_for(self, call: Call, shapes: tuple[Shape, ...]) -> str | None:
        try:
            return self(replace(call, shapes=shapes, kernel=None)).kernel
        except InputError:
            return None

    def operator(self) -> Operator:
        return Operator(
            self._name if self._others else self._path.name, self, self._kernels, attributes=self._attributes
        )

    def __call__(self, call: Call) -> Plan:
        host, definition, config, source, kernel_text, arrays, notes = self._build(call.hardware)
        forced = None if call.kernel is None else self._kernels.require(call.kernel)
        ports = Ports(self._name, config.ports, call, self._arguments)
        attributes = [each.encoded(call.attrs[each.name]) for each in definition.attributes]
        inputs = _with_small_values(ports)
        warnings = self._infer(
            host, ports, Question(self._name, call.hardware, inputs, ports.outputs, attributes)
        )
        try:
            tiling = host.tile(Question(self._name, call.hardware, inputs, ports.outputs, attributes))
        except InputError as error:
            raise InputError("; ".join([str(error), *warnings])) from None
        for at in dict.fromkeys(tiling.read):
            if ports.tensors[at][0].values is None:
                name = config.ports[at].name
                ports.tensors[at] = inputs[name]
                warnings.append(
                    f"the tiling reads the values of {name}, which are seeded; add --arg {name}=VALUES"
                )

        key = tiling.key if forced is None else forced
        tensors = with_safe_indices(ports.named())
        pointers = [
            self._pointer(port, len(each), tensors)
            for port, each in zip(config.ports, ports.tensors, strict=True)
        ]
        if computed := sum(port.has_computed_shape for port in config.ports):
            pointers.append(pointer_to(len(tensors)))
            tensors["output_shapes"] = GlobalTensor((computed, 9), np.dtype(np.uint64), "output")
        pointers += [pointer_to(len(tensors)), pointer_to(len(tensors) + 1)]
        tensors["workspace"] = GlobalTensor((tiling.workspace_bytes,), np.dtype(np.uint8), "workspace")
        tensors["tiling"] = _constant(
            np.frombuffer(tiling.data + bytes(32 + -len(tiling.data) % 32), np.uint8)
        )
        source = replace(
            source,
            defines=(f"TILING_KEY_VAR={key}ull", *_type_macros(config, ports.dtypes), *source.defines),
            prelude=host.description.tiling_structs(self._name, key, kernel_text),
            parameters_wanted=len(pointers),
        )
        job = Job(tiling.fields, source, b"".join(map(number_argument, pointers)), pointers[-2])
        return Plan(
            tiling.blocks,
            tensors | arrays,
            job,
            kernel=str(tiling.key),
            schedule_mode=int(tiling.schedule_mode == 1),
            warnings=[*notes, *warnings],
        )

    def _host(self, arch: int) -> Host:
        files = layout.host_files(self._path, arch, self._others)
        if files not in self._hosts:
            self._hosts[files] = Host(
                build_host(files, self._folders, self._settings.defines), self._path.name
            )
        return self._hosts[files]

    def _other_operators(self) -> set[str]:
        """Of several in a folder, all but the one that is named like the entry or the folder."""
        files = layout.sources(self._path / "op_host", _USUAL_ARCH)
        names = {name for path in files for name in layout.registered(path)}
        wanted = (self._settings.entry or self._path.name).partition("<")[0].strip()
        others = {name for name in names if layout.plain(name) != layout.plain(wanted)}
        if len(names) > 1 and others == names:
            if self._settings.entry:
                raise unknown("operator", wanted, sorted(names))
            raise InputError(
                f"{self._path.name} has several operators; give load_source an entry, or `run` an --entry "
                f"with one of {', '.join(sorted(names))}"
            )
        return others if len(names) > 1 else set()

    def _definition(self, host: Host) -> Definition:
        found = [each for each in host.description.operators if each.name not in self._others]
        if not found:
            raise InputError(f"no file in {self._path / 'op_host'} defines an operator with OP_ADD")
        return found[0]

    def _build(self, hardware: Hardware) -> _Build:
        if hardware.arch not in self._builds:
            host = self._host(hardware.arch)
            definition = self._definition(host)
            socs = list(filter(None, definition.configs))
            refusal = f"{self._name} is not defined for this chip, only for {', '.join(socs) or 'no chip'}"
            borrowed = [] if any(map(is_known, socs)) else socs
            if not (config := definition.config([*chip_of(hardware).socs, *borrowed])):
                raise InputError(refusal)
            notes = [f"{refusal}, which npusim lacks; it runs as if it were"] * bool(borrowed)
            if not definition.has_tiling:
                raise InputError(f"{self._name} registers no tiling function for this chip")
            path = layout.kernel_file(self._path, hardware.arch, [config.file, self._name, self._path.name])
            entry = self._settings.entry
            entry = entry if layout.plain(entry or "") != layout.plain(self._name) else None
            source = KernelSource(
                path, self._folders, self._settings.defines, entry, config.entry or path.stem
            )
            text = without_comments(source.includes().text)
            self._builds[hardware.arch] = _Build(
                host, definition, config, source, text, room_for_arrays(text), notes
            )
        return self._builds[hardware.arch]

    def _infer(self, host: Host, ports: Ports, question: Question) -> list[str]:
        """Settle the outputs, and return any warning."""
        names = [ports.ports[at].name for at in ports.open_outputs]
        inferred, has_function = host.infer(question) if names else ([], True)
        ports.settle_outputs(inferred)
        guess = (
            f"no InferShape function was built, so {', '.join(names)} got the inputs' broadcast shape; "
            "give another as --arg NAME=out:DTYPE:SHAPE"
        )
        return [] if has_function else [guess]

    def _pointer(self, port: Port, count: int, tensors: dict[str, GlobalTensor]) -> int:
        """For a list, this adds the tensor that describes it."""
        names = names_of(port, count)
        pointers = [pointer_to(list(tensors).index(name)) for name in names]
        if port.option != DYNAMIC:
            return pointers[0] if pointers else 0
        shapes = [word for name in names for word in (len(tensors[name].shape), *tensors[name].shape)] or [0]
        shapes[0] |= count << 32
        tensors[port.name] = _constant(np.array([8 + 8 * len(shapes), *shapes, *pointers], np.uint64))
        return pointer_to(list(tensors).index(port.name))


def _constant(values: Array) -> GlobalTensor:
    """As a workspace, it is neither an argument of the reference nor a result."""
    return GlobalTensor(values.shape, values.dtype, "workspace", values)


def _with_small_values(ports: Ports) -> dict[str, list[GlobalTensor]]:
    """The inputs as host code sees them: a short one has the values that the kernel will find."""
    named = with_safe_indices(ports.named())
    numbers = {name: number for number, name in enumerate(named)}

    def seen(name: str) -> GlobalTensor:
        tensor = named[name]
        is_short = (
            len(tensor.shape) <= 2 and prod(tensor.shape) * tensor.dtype.itemsize <= MAX_SEEN_BYTES // 16
        )
        if tensor.values is None and is_short:
            return replace(tensor, values=seeded_values(tensor, 0, numbers[name]))
        return tensor

    pairs = zip(ports.ports, ports.tensors, strict=True)
    return {
        port.name: list(map(seen, names_of(port, len(tensors)))) for port, tensors in pairs if port.is_input
    }


def _type_macros(config: Config, dtypes: Sequence[str]) -> list[str]:
    by_name = {port.name.upper(): dtype for port, dtype in zip(config.ports, dtypes, strict=True)}
    return [
        macro
        for name, dtype in by_name.items()
        for macro in (
            f"DTYPE_{name}={_C_TYPES.get(dtype, f'{dtype}_t')}",
            f"ORIG_DTYPE_{name}={CODES[dtype]}",
            f"FORMAT_{name}=2",
        )
    ]
