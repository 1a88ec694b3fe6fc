"""The table of calls. It decides what exists where, and each call's cost, meaning and footprints."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from npusim.frontends.python.c_api import (
    arithmetic,
    atomics,
    caches,
    casts,
    copies,
    ndim_copy,
    rearranging,
    reductions,
    register_arithmetic,
    register_moves,
    registers,
    retired,
    sorting,
    sync,
    system,
)
from npusim.frontends.python.c_api.cube import fixpipe, into_l0, into_l1, mmad, settings, side_copies
from npusim.frontends.python.c_api.rows import PATTERNS, Row
from npusim.frontends.python.c_api.state import LoadMode, StoreMode

SECTIONS = (
    *(module.SECTION for module in (copies, ndim_copy, arithmetic, casts, reductions, rearranging, sorting)),
    registers.SECTION,
    *(register_moves.LOADS, register_moves.STORES, register_arithmetic.ARITHMETIC, register_arithmetic.CASTS),
    *(module.SECTION for module in (into_l1, into_l0, side_copies, mmad, fixpipe, settings)),
    *(module.SECTION for module in (sync, atomics, caches, system, retired)),
)
ENUMS = {"asc_load_l2_cache_mode": LoadMode, "asc_store_l2_cache_mode": StoreMode}


class Overload(NamedTuple):
    row: Row
    parameters: tuple[str, ...]
    defaults: Mapping[str, int]

    def bind(self, args: Sequence[Any], keywords: Mapping[str, Any]) -> dict[str, Any] | None:
        """The arguments by name, if they fit."""
        if "*args" in self.parameters:
            first = len(self.parameters) - 1
            args = (*args[:first], args[first:]) if len(args) >= first else ()
        if len(args) > len(self.parameters):
            return None
        bound = dict(zip(self.parameters, args, strict=False))
        if not keywords and len(args) == len(self.parameters):
            return bound
        if any(key in bound or key not in self.parameters for key in keywords):
            return None
        bound = {**self.defaults, **bound, **keywords}
        return bound if len(bound) == len(self.parameters) else None


def _overload(row: Row, signature: str) -> Overload:
    parts = [part for item in signature.split(", ") for part in PATTERNS.get(item, item).split(", ") if part]
    defaults = {part.removesuffix("=0"): 0 for part in parts if part.endswith("=0")}
    return Overload(row, tuple(part.removesuffix("=0") for part in parts), defaults)


def _by_name() -> dict[str, list[Overload]]:
    overloads: dict[str, list[Overload]] = {}
    for row in (row for section in SECTIONS for row in section.rows):
        forms = [_overload(row, signature) for signature in row.signatures]
        overloads.setdefault(row.name, []).extend(forms)
        if row.sync:
            overloads.setdefault(f"{row.name}_sync", []).extend(forms if row.core else forms[:1])
    return {name: sorted(forms, key=lambda form: not form.row.when) for name, forms in overloads.items()}


OVERLOADS = _by_name()
LIBRARY = {row.name: _overload(row, row.signatures[0]) for row in [ndim_copy.DATA_COPY_ND]}
