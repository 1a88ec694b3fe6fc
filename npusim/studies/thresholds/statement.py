"""What an operator says of its tiling rule, and the facts of a call that a new rule may compare."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod

from npusim.errors import InputError
from npusim.frontends.operator import Operator
from npusim.frontends.plan import Call, Plan, Shape
from npusim.frontends.study import Study
from npusim.records.rule import Fact

_SIZE = (
    Fact("bytes", "the size of the largest input", formula="elements * width"),
    Fact("width", "the bytes in an element"),
    Fact("elements", "the elements of the largest input"),
)
_ACROSS = (
    Fact("steps", "the steps in the largest input", formula="elements / step"),
    Fact("column_bytes", "the size of one element from each step", formula="elements / step * width"),
)
_TAKEN = (
    "step",
    "steps",
    "column_bytes",
    "step_bytes",
    "bytes",
    "width",
    "elements",
    "arch",
    "cores",
    "l2_bytes",
    "vendor_key",
)
_EXTENT_NAMES = {1: ("length",), 2: ("rows", "columns")}


def study_of(operator: Operator) -> Study | None:
    """The operator's statement of its rule, checked against its kernels."""
    study = operator.study
    if study is None:
        return None
    if not isinstance(study, Study):
        raise InputError(f"the study of {operator.name} must be a Study, not {type(study).__name__}")
    pair = (study.below, study.above)
    if study.below == study.above or not set(pair) <= operator.kernels.keys():
        raise InputError(
            f"the study of {operator.name} needs two different kernels, not {study.below!r} and "
            f"{study.above!r}; choose from {', '.join(operator.kernels)}"
        )
    if not study.dtypes:
        raise InputError(f"the study of {operator.name} must name at least one dtype")
    for clause in study.clauses:
        if clause.otherwise not in pair:
            raise InputError(
                f"the clause {clause.text!r} picks {clause.otherwise!r}; choose from {', '.join(pair)}"
            )
    for name in study.facts:
        if name in _TAKEN or not re.fullmatch("[a-z][a-z0-9_]*", name):
            raise InputError(f"the fact {name!r} needs a lower-case C++ name other than {', '.join(_TAKEN)}")
    return study


def competing(operator: Operator) -> tuple[str, ...]:
    """The kernels that a rule may pick."""
    if study := operator.study:
        return study.below, study.above
    return tuple(name for name, kernel in operator.kernels.items() if not kernel.candidate)


def clause_fact(index: int) -> str:
    """The flag that stands for a clause with no `code`."""
    return f"clause{index + 1}"


@dataclass(frozen=True)
class Vocabulary:
    """The facts of a call. Without a study, they are its extents and its whole-numbered attributes.

    `ranks` has the greatest rank of each input; a lower one is padded in front with ones.
    """

    ranks: tuple[int, ...] = ()

    @property
    def extents(self) -> list[str]:
        """A name for each extent of each input."""
        return [
            f"in{number + 1}_" * bool(number) + name
            for number, rank in enumerate(self.ranks)
            for name in _EXTENT_NAMES.get(rank, [f"dim{axis}" for axis in range(rank)])
        ]

    def padded(self, shapes: Sequence[Shape]) -> list[int] | None:
        """The value of each extent, or None for other inputs than those studied."""
        if len(shapes) != len(self.ranks) or any(len(s) > n for s, n in zip(shapes, self.ranks, strict=True)):
            return None
        return [n for s, rank in zip(shapes, self.ranks, strict=True) for n in (*[1] * (rank - len(s)), *s)]

    def facts(self, operator: Operator, example: Mapping[str, int] | None = None) -> list[Fact]:
        """In the order in which a rule prefers them. A study's fact is a flag if it is one in `example`."""
        if study := operator.study:
            own = [Fact(n, "as in the tiling", isinstance((example or {}).get(n), bool)) for n in study.facts]
            own += [
                Fact(clause_fact(index), f"whether {clause.text}", True)
                for index, clause in enumerate(study.clauses)
                if not clause.code
            ]
            step = [
                Fact("step_bytes", f"the {study.axis} in bytes", formula="step * width", is_aligned=True),
                Fact("step", f"the {study.axis}, in elements"),
            ]
            return [
                *(f for f in own if f.is_flag),
                step[0],
                _SIZE[0],
                *_ACROSS,
                step[1],
                *_SIZE[1:],
                *(f for f in own if not f.is_flag),
            ]
        last = self.extents[self.ranks[0] - 1 : self.ranks[0]] if self.ranks else []
        return [
            *(
                Fact(name, f"the attribute {attr}", isinstance(operator.attributes[attr], bool))
                for name, attr in attribute_facts(operator).items()
            ),
            *(Fact(name, "an extent") for name in self.extents),
            *(
                Fact(f"{name}_bytes", "the last extent in bytes", formula=f"{name} * width", is_aligned=True)
                for name in last
            ),
            *_SIZE,
        ]

    def values(self, operator: Operator, call: Call, plan: Plan) -> dict[str, int]:
        """This runs the study's own code."""
        width = call.dtype.itemsize
        known = {"width": width, "elements": max(map(prod, call.shapes))}
        if study := operator.study:
            known["step"] = int(study.step(call, plan))
            known["steps"] = known["elements"] // max(known["step"], 1)
            known["column_bytes"] = known["steps"] * width
            for name, find in study.facts.items():
                known[name] = value if isinstance(value := find(call, plan), bool) else int(value)
            known |= {
                clause_fact(n): bool(c.holds(call, plan)) for n, c in enumerate(study.clauses) if not c.code
            }
            sized = ["step"]
        else:
            known |= zip(self.extents, self.padded(call.shapes) or (), strict=False)
            known |= {name: call.attrs[attr] for name, attr in attribute_facts(operator).items()}
            sized = [name for name in self.extents[: sum(self.ranks[:1])][-1:] if name in known]
        return known | {"bytes": known["elements"] * width} | {f"{n}_bytes": known[n] * width for n in sized}


def attribute_facts(operator: Operator) -> dict[str, str]:
    whole = (name for name, default in operator.attributes.items() if type(default) in (bool, int))
    return {f"attr_{re.sub('[^A-Za-z0-9_]', '_', name)}": name for name in whole}
