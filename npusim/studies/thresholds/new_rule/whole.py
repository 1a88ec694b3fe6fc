"""The rules of all chips as one, with what a header needs to know of the vendor's."""

from collections.abc import Sequence
from contextlib import suppress

from npusim.dtypes import parse_dtype
from npusim.errors import NpusimError
from npusim.records.rule import ChipRule, CodedClause, RecommendedRule, VendorRule, matching
from npusim.records.thresholds import Point
from npusim.studies.thresholds.bench import Bench
from npusim.studies.thresholds.new_rule.domain import Domain
from npusim.studies.thresholds.statement import clause_fact

_DTYPES = ("bool", "int8", "uint8", "int16", "float16", "bfloat16", "int32", "float32", "int64", "float64")
_WIDTHS = {1, 2, 4, 8}


def choice(rule: RecommendedRule, point: Point) -> str:
    """The kernel for a call, as the emitted header has it."""
    (chip,) = (each for each in rule.chips if each.platform == point.platform)
    applies = point.itemsize in rule.widths and all(each.holds(point.facts) for each in rule.scope)
    line = matching(chip.lines, point.facts) if applies else None
    return point.required or (line.kernel if line else point.vendor_kernel)


def whole_rule(
    bench: Bench,
    chips: list[ChipRule],
    domain: Domain,
    dtypes: Sequence[str],
    states: list[str],
    workload: str,
) -> RecommendedRule:
    clauses = bench.study.clauses if bench.study else ()
    return RecommendedRule(
        chips=chips,
        workload=workload,
        states=states,
        facts=domain.facts,
        widths=sorted({parse_dtype(dtype).itemsize for dtype in dtypes}),
        scope=domain.scope,
        keys={name: bench.operator.kernels[name].key for name in bench.kernels},
        clauses=[
            CodedClause(c.text, c.code or clause_fact(n), c.otherwise, c.correctness)
            for n, c in enumerate(clauses)
        ],
        vendor=_vendor_rule(bench),
    )


def _vendor_rule(bench: Bench) -> VendorRule | None:
    """None unless the study covers all the kernels, and its threshold depends on the width alone."""
    study, steps = bench.study, set()
    if not study or sum(not kernel.candidate for kernel in bench.operator.kernels.values()) > 2:
        return None
    for dtype in (*_DTYPES, *study.dtypes):
        with suppress(NpusimError):
            steps.add((parse_dtype(dtype).itemsize, bench.vendor_step(dtype)))
    by_width = dict(sorted(steps))
    return (
        VendorRule(study.below, study.above, by_width)
        if len(steps) == len(by_width) and by_width.keys() == _WIDTHS
        else None
    )
