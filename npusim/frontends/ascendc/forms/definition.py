"""An operator's definition, as its host code describes it. cpp/host/service.cpp writes the lines."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from npusim.errors import InputError
from npusim.frontends.ascendc.forms.arguments import parse_number
from npusim.frontends.ascendc.running.child import counted, words

OPTIONAL, REQUIRED, DYNAMIC = 1, 2, 3
DTYPES = {
    **{
        0: "float32",
        1: "float16",
        27: "bfloat16",
        11: "float64",
        12: "bool",
        16: "complex64",
        17: "complex128",
    },
    **{2: "int8", 6: "int16", 3: "int32", 9: "int64", 4: "uint8", 7: "uint16", 8: "uint32", 10: "uint64"},
}
"""By the vendor's codes."""
CODES = {name: code for code, name in DTYPES.items()}
_ATTRIBUTE_TYPES: dict[str, Any] = {"bool": np.bool_, "int": np.int64, "float": np.float32}


class Port(NamedTuple):
    """An input or an output. Unless it `is_any_of`, the n-th types of all ports go together."""

    name: str
    is_input: bool
    option: int
    dtypes: tuple[str | None, ...]
    is_any_of: bool
    is_scalar: bool
    follows: str
    first_value: int | None
    has_computed_shape: bool


class Attribute(NamedTuple):
    """`kind` is bool, int, float or text, with an s for a list. One with no `default` must be given."""

    name: str
    kind: str
    default: Any

    def read(self, value: Any) -> Any:
        """A value in its Python type."""
        if self.kind == "text":
            return str(value)
        is_list = self.kind.endswith("s")
        items = re.findall(r"[^\s,\[\]()]+", value) if isinstance(value, str) else np.ravel(value).tolist()
        numbers: list[Any] = [parse_number(item) for item in items]
        kind = self.kind.removesuffix("s")
        fits = None not in numbers and (
            kind == "float" or all(n % 1 == 0 and abs(n) < 2**63 for n in numbers)
        )
        if kind not in _ATTRIBUTE_TYPES or not fits or not (is_list or len(numbers) == 1):
            wanted = f"a list of {self.kind}, like 1,2" if is_list else f"one {kind}"
            raise InputError(f"the attribute {self.name} must be {wanted}, not {repr(value)[:60]}")
        typed = tuple(map({"bool": bool, "int": int, "float": float}[kind], numbers))
        return typed if is_list else typed[0]

    def encoded(self, value: Any) -> bytes:
        if value is None:
            raise InputError(f"the attribute {self.name} has no default; add --attr {self.name}=VALUE")
        if self.kind == "text":
            return words(-1) + counted(str(value).encode())
        items = np.array(self.read(value), _ATTRIBUTE_TYPES[self.kind.removesuffix("s")])
        return words(items.size if items.ndim else -1) + counted(items.tobytes().ljust(8, b"\0"))


@dataclass
class Config:
    file: str
    entry: str
    ports: list[Port] = field(default_factory=list)


@dataclass
class Definition:
    """`configs` has one for each SoC, and under "" what they share."""

    name: str
    has_tiling: bool
    configs: dict[str, Config] = field(default_factory=dict)
    attributes: list[Attribute] = field(default_factory=list)

    def config(self, socs: Sequence[str]) -> Config | None:
        own = next((self.configs[soc] for soc in socs if soc in self.configs), None)
        if not own:
            return None
        ports = {port[:2]: port for port in (*self.configs[""].ports, *own.ports)}
        return Config(own.file, own.entry, sorted(ports.values(), key=lambda port: not port.is_input))


class Description:
    """All that the host files register."""

    def __init__(self, lines: Sequence[Sequence[str]]) -> None:
        self.operators: list[Definition] = []
        self._registered: dict[str, str] = {}
        self._structs: dict[str, dict[str, str]] = {}
        for kind, *fields in lines:
            if kind == "struct":
                self._registered[fields[0]] = fields[1].rpartition("::")[2]
            elif kind == "field":
                self._structs.setdefault(fields[0], {})[fields[2]] = _member(*fields[1:])
            elif kind == "operator":
                self.operators.append(Definition(fields[0], fields[1] == "1"))
            elif kind == "config":
                config = self.operators[-1].configs[fields[0]] = Config(fields[1], fields[2])
            elif kind in ("input", "output"):
                config.ports.append(_port(kind, *fields))
            elif kind == "attribute":
                attribute = Attribute(fields[0], fields[1], None)
                default = attribute.read(fields[3]) if fields[2] == "1" else None
                if default and attribute.kind == "float":
                    default = float(str(np.float32(default)))  # 0.1, and not 0.100000001
                self.operators[-1].attributes.append(attribute._replace(default=default))

    def tiling_structs(self, operator: str, key: int, kernel_text: str) -> str:
        """The C++ that the vendor's build would generate, but for a struct that the kernel has itself."""
        own = set(
            re.findall(
                r"\b(?:struct|class)\s+(?:alignas\(\w+\)\s*)?(\w+)\s*[{:]|DATA_DEF\((\w+)", kernel_text
            )
        )
        names = [name for name in self._structs if (name, "") not in own and ("", name) not in own]
        text = "".join(
            f"struct alignas(8) {name} {{ {' '.join(self._structs[name].values())} }};\n" for name in names
        )
        chosen = self._registered.get(f"{operator}_{key}") or self._registered.get(operator)
        if chosen in names:
            return f"{text}using npusim_tiling_data = {chosen};\n"
        return text + (
            f"#define npusim_tiling_data {chosen}\n"
            if chosen and "REGISTER_TILING_DEFAULT" not in kernel_text
            else ""
        )


def _member(written: str, name: str, count: str, number_type: str) -> str:
    is_struct = written.startswith("struct ")
    type_name = (
        "alignas(8) " + written.removeprefix("struct ").rpartition("::")[2] if is_struct else number_type
    )
    return f"{type_name} {name}" + (";" if count == "0" else f"[{count}];")


def _port(side: str, name: str, option: str, codes: str, *more: str) -> Port:
    is_any_of, is_scalar, follows, first, is_computed = more
    dtypes, value = (
        tuple(DTYPES.get(int(code)) for code in codes.split()),
        None if first == "-1" else int(first),
    )
    flags = (is_any_of == "1", is_scalar == "1")
    return Port(name, side == "input", int(option), dtypes, *flags, follows, value, is_computed == "1")


def combinations(ports: Sequence[Port], dtype: str, fixed: Mapping[int, str]) -> Iterator[list[str]]:
    """The ports' types that go together, with those `fixed` by their place. A free choice is `dtype`."""
    for column in range(max([len(port.dtypes) for port in ports if not port.is_any_of] or [1]) or 1):
        chosen: list[Any] = []
        for place, port in enumerate(ports):
            leader = next((at for at in range(place) if ports[at].name == port.follows), None)
            if not port.dtypes:
                chosen.append(dtype if leader is None else chosen[leader])
            elif port.is_any_of:
                chosen.append(
                    next(
                        (each for each in (fixed.get(place), dtype) if each and each in port.dtypes),
                        port.dtypes[0],
                    )
                )
            else:
                chosen.append(port.dtypes[min(column, len(port.dtypes) - 1)])
        if None not in chosen and all(chosen[place] == name for place, name in fixed.items()):
            yield chosen
