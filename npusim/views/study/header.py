"""A recommended rule as C++, for an operator's tiling code.

    if (wrap && step_bytes < 3600 && bytes < 160'000'000) return dense;

The lines of a chip are read from the top. Where none applies, the vendor's choice stands.
"""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence

from npusim.records.rule import ChipRule, Condition, RecommendedRule, VendorRule
from npusim.records.validation import Verdicts
from npusim.version import __version__
from npusim.views.study import phrases

_CHIP = {
    "arch": "the chip's NPU architecture, as in __NPU_ARCH__",
    "cores": "its vector cores",
    "l2_bytes": "the size of its L2",
}
_WIDTH = 110


def merged(rule: RecommendedRule) -> list[list[ChipRule]]:
    """The platforms, in groups with equal rules."""
    groups: dict[object, list[ChipRule]] = {}
    for each in rule.chips:
        groups.setdefault((each.lines, each.banned), []).append(each)
    return list(groups.values())


def compared(rule: RecommendedRule) -> set[str]:
    """The facts that any line compares."""
    return {each.fact for chip in rule.chips for line in chip.lines for each in line.conditions}


def statements(rule: RecommendedRule, chip: ChipRule, spell: Callable[[str], str] = str) -> list[str]:
    """An `if` for each line. `spell` writes a kernel's name."""
    return [
        f"if ({_all(rule, line.conditions) or 'true'}) return {spell(line.kernel)};" for line in chip.lines
    ]


def header(found: Verdicts, rule: RecommendedRule) -> str:
    """A header that includes nothing, for C++14 and later."""
    names = {kernel: f"key_{_identifier(kernel)}" for kernel in rule.keys}
    if len(set(names.values())) < len(names):
        names = {kernel: f"{name}_{number}" for number, (kernel, name) in enumerate(names.items())}
    has_keys = len(set(rule.keys.values())) == len(rule.keys)
    keys = rule.keys if has_keys else {kernel: number for number, kernel in enumerate(rule.keys)}
    inputs = [(name, "long long", meaning) for name, meaning in _CHIP.items()]
    inputs += [(f.name, "bool" if f.is_flag else "long long", f.meaning) for f in rule.facts if not f.formula]
    inputs += [] if rule.vendor else [("vendor_key", "Key", "the key that the tiling picks today")]
    body = list(_body(rule, names))
    unused = [name for name, _, _ in inputs if not _mentions(body, name)]
    lead = [" ".join(f"(void){name};" for name in unused)] if unused else []
    declared = [f"{kind} {name}{')' if name == inputs[-1][0] else ','}" for name, kind, _ in inputs]
    lines = [
        *_comment(
            f"A tiling rule for {found.operator}, recommended by npusim {__version__} from simulation, for "
            f"{phrases.states(rule.states)}. No device has run it. It departs from the vendor's choice "
            "only on the chips and calls that were studied."
        ),
        "#pragma once",
        "",
        f"namespace npusim_{_identifier(found.operator)} {{",
        "",
        *(
            []
            if has_keys
            else _comment("The operator gives its kernels no distinct keys, so they are numbered.")
        ),
        "using Key = unsigned long long;",
        *(f"constexpr Key {names[kernel]} = {key}ULL;" for kernel, key in keys.items()),
        "",
        "inline Key tiling_key(",
        *(
            f"    {text:{max(map(len, declared))}}  // {_inert(each[2])}"
            for text, each in zip(declared, inputs, strict=True)
        ),
        "{",
        *(f"    {line}".rstrip() for line in (*lead, *body)),
        "}",
        "",
        "}  // namespace",
    ]
    return "\n".join(lines) + "\n"


def _body(rule: RecommendedRule, names: dict[str, str]) -> Iterator[str]:
    if rule.vendor:
        yield from _vendor(rule, rule.vendor, names)
    else:
        yield f"if ({' && '.join(f'vendor_key != {name}' for name in names.values())}) return vendor_key;"
    for clause in rule.clauses:
        if clause.correctness:
            yield ""
            yield from _comment(f"For correctness, not speed: keep this. It requires that {clause.text}.")
            yield f"if (!({clause.code})) return {names[clause.otherwise]};"
    yield from ("", "// Calls that were not studied.")
    scoped = {each.fact for each in rule.scope}
    yield from _derived(rule, scoped)
    yield f"if ({' && '.join(f'width != {width}' for width in rule.widths)}) return vendor_key;"
    for fact in dict.fromkeys(each.fact for each in rule.scope):
        yield f"if (!({_all(rule, [each for each in rule.scope if each.fact == fact])})) return vendor_key;"
    yield from _derived(rule, compared(rule) - scoped)
    for group in merged(rule):
        yield ""
        for each in group:
            yield from _comment(f"{each.platform}: {phrases.outcome(each)}")
        if group[0].lines:
            chips = [
                " && ".join(f"{name} == {_number(getattr(chip, name))}" for name in _CHIP)
                for chip in dict.fromkeys(each.chip for each in group)
            ]
            yield f"if ({chips[0] if len(chips) == 1 else ' || '.join(f'({chip})' for chip in chips)}) {{"
            yield from (f"    {line}" for line in statements(rule, group[0], names.__getitem__))
            yield "}"
    yield "return vendor_key;"


def _derived(rule: RecommendedRule, names: set[str]) -> list[str]:
    return [f"const long long {f.name} = {f.formula};" for f in rule.facts if f.formula and f.name in names]


def _mentions(lines: Sequence[str], name: str) -> bool:
    return any(re.search(rf"\b{name}\b", line.partition("//")[0]) for line in lines)


def _vendor(rule: RecommendedRule, vendor: VendorRule, names: dict[str, str]) -> Iterator[str]:
    *narrower, (_, widest) = vendor.steps.items()
    yield "// The vendor's rule."
    choices = "".join(f"width == {width} ? {step} : " for width, step in narrower)
    yield f"const long long threshold = {choices}{widest};"
    yield "const Key vendor_key ="
    yield from (f"    !({clause.code}) ? {names[clause.otherwise]} :" for clause in rule.clauses)
    yield f"    step < threshold ? {names[vendor.below]} : {names[vendor.above]};"


def _all(rule: RecommendedRule, conditions: Sequence[Condition]) -> str:
    flags = {fact.name for fact in rule.facts if fact.is_flag}

    def spell(each: Condition) -> str:
        if each.fact in flags:
            return "!" * (each.op == "<") + each.fact
        if each.op in ("%", "!%"):
            return f"{each.fact} % {each.value} {'==' if each.op == '%' else '!='} 0"
        return f"{each.fact} {each.op} {_number(each.value)}"

    return " && ".join(map(spell, conditions))


def _number(value: int) -> str:
    return f"{value:,}".replace(",", "'") if value >= 100_000 else str(value)


def _identifier(text: str) -> str:
    return re.sub("[^A-Za-z0-9]+", "_", text).strip("_")


def _inert(text: str) -> str:
    """A user's text for a comment: one line, which nothing can join to the next."""
    return re.sub(r"\\|\?\?/", "/", "".join(letter if letter.isprintable() else " " for letter in text))


def _comment(text: str) -> list[str]:
    return textwrap.wrap(_inert(text), _WIDTH, initial_indent="// ", subsequent_indent="// ")
