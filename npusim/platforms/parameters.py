"""One number of a platform with its provenance, and the checks on it."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from functools import cache
from typing import Any, Literal, NamedTuple, get_args, get_type_hints

import msgspec
from msgspec import Meta, Struct

from npusim.dtypes import plain
from npusim.errors import InputError
from npusim.platforms.hardware import Hardware

Basis = Literal["documented", "measured", "fitted", "assumed"]


class Parameter(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A value, where it comes from, and how uncertain it is.

    `borrowed` marks a value taken from another chip or access pattern. A fit keeps within `limits`, the
    physically possible values, or else within `range`.
    """

    value: Any
    basis: Basis = "assumed"
    source: str = ""
    range: tuple[float, float] | None = None
    borrowed: bool = False
    limits: tuple[float, float] | None = None


ADDED = {
    "ub.register_groups": 0,
    "launch.fetch_ns": 0.0,
    "launch.cold_ns": 0.0,
    "launch.first_ns": 12000.0,
    "launch.queues_ns": 0.0,
    "launch.block_ns": 500.0,
    "scalar.count_cycles": 0.0,
    "scalar.multiply_cycles": 2.0,
    "scalar.float_cycles": 3.0,
    "scalar.branch_cycles": 4.0,
    "scalar.stack_cycles": 4.0,
    "scalar.in_place_cycles": 0.0,
    "dcache.ways": 4,
    "dcache.loads_in_flight": 3.4,
    "mte.bursts_in_flight": 4096.0,
    "mte.bytes_in_flight": 1e9,
    "mte.set_hold_ns": 0.0,
    "vector.loop_cycles": 0.0,
    "vector.dependent_cycles": 0.0,
    "vector.window_ops": 64.0,
    "vector.repeat_cycles.integer_divide": 51.0,
    "l2.turn_bytes": 512,
    "l2.turn_ns": 0.0,
    "l2.atomic_turn_ns": 175.0,
}
"""Keys that an earlier release's complete file lacks. A cost is 0 where the file's numbers include it."""

SPLIT_FROM_START = ("launch.fetch_ns", "launch.cold_ns", "launch.queues_ns")
"""An earlier release fitted these as part of `launch.start_ns`. Its files state none of them."""


class Key(NamedTuple):
    """What a dotted key holds."""

    type: Any
    description: str


def _walk(struct: type, prefix: str) -> Iterator[tuple[str, Key]]:
    for name, hint in get_type_hints(struct, include_extras=True).items():
        if isinstance(hint, type) and issubclass(hint, Struct):
            yield from _walk(hint, f"{prefix}{name}.")
        else:
            notes = [m.description for m in get_args(hint) if isinstance(m, Meta) and m.description]
            yield prefix + name, Key(hint, notes[-1])


@cache
def keys() -> Mapping[str, Key]:
    """Every dotted key of a platform, in the order of `Hardware`."""
    return dict(_walk(Hardware, ""))


def convert(key: str, value: object, origin: str) -> Any:
    """`value` in the type of `key`. Text such as `1e6`, which YAML leaves as a string, is a number."""
    if key not in keys():
        raise _unknown_key(key, origin)
    try:
        return msgspec.convert(plain(value), keys()[key].type, strict=False)
    except msgspec.ValidationError as error:
        reason = str(error).replace("`", "").replace("Expected", "expected").removesuffix(", got str")
        raise InputError(f"{origin}: {key} cannot be {repr(value)[:60]}: {reason}") from None


def _unknown_key(key: str, origin: str) -> InputError:
    section = key.partition(".")[0]
    siblings = [name for name in keys() if name.startswith(f"{section}.")]
    choices = siblings or dict.fromkeys(name.partition(".")[0] for name in keys())
    near = get_close_matches(key, list(keys()), n=1)
    hint = f" (did you mean {near[0]}?)" if near else ""
    return InputError(f"{origin}: unknown key {key[:80]!r}{hint}; choose from {', '.join(choices)}")


def parse_parameters(
    tree: Mapping[Any, Any], origin: str, bare: Parameter, prefix: str = ""
) -> dict[str, Parameter]:
    """The parameters in a tree of nested or dotted keys. A bare value takes the provenance of `bare`."""
    found: dict[str, Parameter] = {}
    for name, entry in tree.items():
        key = f"{prefix}{str(name).strip().lower()}"
        if key in keys():
            new = {key: _parse_one(key, entry, origin, bare)}
        elif not any(known.startswith(f"{key}.") for known in keys()):
            raise _unknown_key(key, origin)
        elif isinstance(entry, dict):
            new = parse_parameters(entry, origin, bare, f"{key}.")
        else:
            inner = ", ".join(known for known in keys() if known.startswith(f"{key}."))
            raise InputError(f"{origin}: {key} is a section, not a value; its keys are {inner}")
        if twice := found.keys() & new.keys():
            raise InputError(f"{origin}: duplicate key {min(twice)!r}")
        found |= new
    return found


def _parse_one(key: str, entry: object, origin: str, bare: Parameter) -> Parameter:
    if not isinstance(entry, dict):
        return msgspec.structs.replace(bare, value=convert(key, entry, origin))
    try:
        parameter = msgspec.convert(entry, Parameter, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(
            f"{origin}: {key}: {error}; an entry has value, basis ({', '.join(get_args(Basis))}), "
            "source, range, limits and borrowed"
        ) from None
    value = convert(key, parameter.value, origin)
    for name, ends in (("range", parameter.range), ("limits", parameter.limits)):
        if ends:
            low, high = (convert(key, end, f"{origin}, {name}") for end in ends)
            if not low <= value <= high:
                raise InputError(f"{origin}: {key} is {value}, outside its {name} of {low} to {high}")
            parameter = msgspec.structs.replace(parameter, **{name: (low, high)})
    return msgspec.structs.replace(parameter, value=value, source=parameter.source or bare.source)


def build_hardware(parameters: Mapping[str, Parameter], origin: str) -> Hardware:
    """The bare numbers, checked against each other."""
    if missing := [key for key in keys() if key not in parameters]:
        raise InputError(
            f"{origin}: {missing[0]} and {len(missing) - 1} more keys are missing; "
            "add `extends: a2`, or another platform, to inherit them"
        )
    tree: dict[str, Any] = {}
    for key, parameter in parameters.items():
        *sections, leaf = key.split(".")
        node = tree
        for section in sections:
            node = node.setdefault(section, {})
        node[leaf] = parameter.value
    for key in ("l2.line_bytes", "l2.fill_bytes", "dcache.line_bytes", "mte.align_bytes"):
        if parameters[key].value.bit_count() != 1:
            raise InputError(f"{origin}: {key} must be a power of two, not {parameters[key].value}")
    return msgspec.convert(tree, Hardware)
