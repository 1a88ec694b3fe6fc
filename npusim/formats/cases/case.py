"""What every reader of cases produces."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from npusim.errors import InputError
from npusim.formats.table import fold
from npusim.formats.tensors import operator_key
from npusim.frontends.operator import Operator
from npusim.frontends.plan import Shape
from npusim.launch.operators import resolve_attributes

MAX_CASES = 1_000_000

_ATTRIBUTE_SYNONYMS = {"fillvalue": "value", "other": "value"}  # as aclnn names them
_TRUTH = dict.fromkeys(("true", "yes", "y", "on", "1", "1.0", "\u662f"), True) | dict.fromkeys(
    ("false", "no", "n", "off", "0", "0.0", "\u5426"), False
)


@dataclass(frozen=True, slots=True)
class Case:
    """`dtype` and `attrs` hold only what the file gives.

    `count` is how often a profile launched it, and `weight` how much the user says that it matters.
    """

    shapes: tuple[Shape, ...]
    dtype: str | None = None
    attrs: Mapping[str, object] = field(default_factory=dict)
    name: str = ""
    count: int = 1
    weight: float = 1.0


@dataclass(frozen=True)
class CaseList:
    """`notes` tell the user what in the file was left out."""

    cases: list[Case]
    notes: list[str]


class Collector:
    """Gathers the cases of one operator, and what was passed over."""

    def __init__(self, operator: Operator) -> None:
        self.operator, self.key = operator, operator_key(operator.name)
        self.cases: list[Case] = []
        self.skipped: Counter[str] = Counter()
        self.ignored: dict[str, None] = {}
        self._attributes = {fold(name): name for name in operator.attributes}

    def attribute(self, name: object) -> str | None:
        """The operator's attribute that a file's name stands for."""
        key = fold(name)
        spellings = (key, key.removeprefix("attr"), _ATTRIBUTE_SYNONYMS.get(key))
        return next((self._attributes[each] for each in spellings if each in self._attributes), None)

    def attrs(self, given: Mapping[str, object]) -> dict[str, object]:
        """The operator's attributes among `given`, each in the type of its default."""
        named: dict[str, object] = {}
        for label, value in given.items():
            name = self.attribute(label)
            if name is None:
                self.ignored[str(label)] = None
            elif name in named:
                raise InputError(f"the attribute {name} is given twice")
            elif value is not None:
                named[name] = truth(value, name) if type(self.operator.attributes[name]) is bool else value
        resolved = resolve_attributes(self.operator, named)
        return {name: resolved[name] for name in named}

    def add(self, case: Case) -> None:
        self.expect(1)
        self.cases.append(case)

    def expect(self, more: int) -> None:
        if len(self.cases) + more > MAX_CASES:
            raise InputError(f"{len(self.cases) + more:,} cases are over the limit of {MAX_CASES:,}")


def lower_keys(entry: Mapping[Any, Any]) -> dict[str, Any]:
    lowered = {str(key).strip().lower(): value for key, value in entry.items()}
    if len(lowered) < len(entry):
        raise InputError("two keys differ only in their letter case or spaces; keep one")
    return lowered


def truth(value: object, name: str) -> bool:
    try:
        return _TRUTH[str(value).strip().lower()]
    except KeyError:
        raise InputError(f"{name} must be true or false, not {repr(value)[:60]}") from None
