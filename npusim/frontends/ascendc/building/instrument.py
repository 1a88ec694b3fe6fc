"""Adding the runtime's hooks to a kernel's optimised LLVM IR, as text.

Each basic block's instructions are tallied by class, and the tally goes to `npusim_at` before each load,
store and call of the runtime, and at the block's end. So scalar work is what the optimiser left. A site is a
line of the user's; its lowest bit says that the value loaded there can change what the kernel does next.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from npusim.frontends.ascendc.building.source import split_commas
from npusim.frontends.ascendc.building.toolchain import CPP
from npusim.program.instructions import Line

CLASSES = ("integer", "multiply", "divide", "float", "branch", "stack")
_CLASS_BITS = 10
_CLASS_OF = {
    **dict.fromkeys(("add", "sub", "and", "or", "xor", "shl", "lshr", "ashr", "icmp", "select"), "integer"),
    **dict.fromkeys(("fadd", "fsub", "fmul", "fneg", "fcmp", "fpext", "fptrunc"), "float"),
    **dict.fromkeys(("fptosi", "fptoui", "sitofp", "uitofp"), "float"),
    **dict.fromkeys(("fdiv", "frem"), "divide"),
    "mul": "multiply",
    "switch": "branch",
}
_DIVISIONS = ("sdiv", "udiv", "srem", "urem")
_ENDS = ("br", "switch", "ret", "invoke", "resume", "unreachable")
_FREE_CALLS = ("llvm.lifetime", "llvm.assume", "llvm.experimental", "llvm.stack", "llvm.invariant")
_SILENT_CALLS = (
    "npusim_value",
    "npusim_block",
    "npusim_blocks",
    "npusim_keep",
    "npusim_kept",
    "npusim_top",
    "npusim_sub_block",
    "npusim_sub_blocks",
    "npusim_is_cube",
)
_NOT_THE_USERS = (str(CPP), "/usr/include", "/usr/lib/gcc")
_PEEKS = ("npusim_peek", "npusim_count_bits")
_DECLARATIONS = """
@npusim_stored = external global [256 x i8]
declare void @npusim_at(i64, i64)
declare ptr @npusim_read(i64, i64, i32)
declare void @npusim_write(i64, i64, i32)
declare void @npusim_move(i64, i32, i64, i32, i64)
declare void @npusim_divisor(i1 zeroext)
declare void @npusim_unreachable()
"""

_FUNCTION = re.compile(r'^(define [^@\n]*@("[^"]+"|[\w.$]+)\(.*\{\n)((?:.*\n)*?)\}$', re.MULTILINE)
_INSTRUCTION = re.compile(r"  (?:(%[\w.]+) = )?(?:(?:tail|musttail|notail) )?([a-z]+) ?(.*)", re.DOTALL)
_SYMBOL = re.compile(r'@("[^"]+"|[\w.$]+)')
_REGISTER = re.compile(r"%[\w.]+")
_POINTER = re.compile(
    r"(ptr(?: addrspace\((\d+)\))?) (?:(?:noundef|nonnull|align \d+|dereferenceable\w*\(\d+\)|readonly"
    r"|writeonly|noalias|captures\([^)]*\)) )*(.*)"
)
_GM_ARRAY = re.compile(
    r"^(@\S+ = )[\w ]*addrspace\(1\) (?:constant|global) (.*?)(?:, comdat[^,\n]*)?, align \d+", re.MULTILINE
)
_METADATA = re.compile(r"^(!\d+) = (?:distinct )?!DI\w+\((.*)\)$", re.MULTILINE)


class _Places:
    """Finds an instruction's line in the debug information."""

    def __init__(self, ir: str) -> None:
        self._nodes = dict(_METADATA.findall(ir))
        self._files: dict[str, str] = {}

    def _field(self, node: str, name: str) -> str:
        match = re.search(rf'\b{name}: ("[^"]*"|[^,]+)', self._nodes.get(node, ""))
        return match[1] if match else ""

    def _file(self, scope: str) -> str:
        if scope not in self._files:
            file = self._field(scope, "file")
            texts = (os.fsencode(self._field(file, name).strip('"')) for name in ("directory", "filename"))
            parts = (re.sub(rb"\\(\\|..)", _unescaped, text) for text in texts)
            self._files[scope] = os.path.normpath(Path(*map(os.fsdecode, parts)))
        return self._files[scope]

    def frames(self, instruction: str) -> Iterator[Line]:
        """From the innermost, through each function into which it was inlined."""
        match = re.search(r"!dbg (!\d+)", instruction)
        node = match[1] if match else ""
        while node:
            yield Line(self._file(self._field(node, "scope")), int(self._field(node, "line") or 0))
            node = self._field(node, "inlinedAt")


def _unescaped(match: re.Match[bytes]) -> bytes:
    return b"\\" if match[1] == b"\\" else bytes.fromhex(match[1].decode())


class _Instruction:
    def __init__(self, text: str) -> None:
        match = _INSTRUCTION.match(text)
        self.text = text
        self.result, self.opcode, self.rest = match.groups("") if match else ("", "", "")
        callee = _SYMBOL.search(self.rest) if self.opcode in ("call", "invoke") else None
        self.callee = callee[1] if callee else ""
        self.is_access = self.opcode in ("load", "store") and not self.rest.startswith("atomic")
        self.is_move = self.callee.startswith(("llvm.memcpy", "llvm.memmove", "llvm.memset"))
        operands = self.rest[callee.end() + 1 : self.rest.rfind(")")] if callee else self.rest
        self.operands = (
            split_commas(operands.removeprefix("volatile ")) if self.is_access or self.is_move else []
        )

    @property
    def is_native(self) -> bool:
        """Whether an access may be to this process's own memory."""
        return not self.operands[1].startswith("ptr addrspace")

    def decisive(self) -> str:
        """The operands that steer the kernel, or place what it does."""
        if self.is_access:
            return self.operands[1]
        if self.opcode in _DIVISIONS:
            return self.rest.split(", ")[1]
        calls = self.opcode == "call" and (
            self.is_move or not self.callee.startswith(("llvm.", "npusim_value"))
        )
        return self.rest if calls or self.opcode in _ENDS else ""


def _deciding(body: list[_Instruction]) -> set[str]:
    """The registers on which a branch, an address or a count depends. The stack counts as one place."""
    made = {each.result: each for each in body if each.result}
    stacked = [
        each.operands[0] for each in body if each.opcode == "store" and each.is_access and each.is_native
    ]
    waiting, found = [each.decisive() for each in body], set[str]()
    if any(
        each.opcode in ("call", "invoke") and not each.callee.startswith(("llvm.", "npusim_"))
        for each in body
    ):
        waiting += stacked
    while waiting:
        for register in set(_REGISTER.findall(waiting.pop())) - found:
            found.add(register)
            if (origin := made.get(register)) and origin.callee != "npusim_value":
                waiting.append(origin.rest)
                if origin.is_access and origin.is_native:
                    waiting, stacked = waiting + stacked, []
    return found


def _class_of(instruction: _Instruction) -> str | None:
    """Casts, phis and plain jumps are free, and so is a constant offset, which goes into its load."""
    opcode, rest, callee = instruction.opcode, instruction.rest, instruction.callee
    if opcode in _DIVISIONS:
        return "divide" if "%" in instruction.decisive() else "multiply"
    if opcode == "and" and re.match(r"i64 %[\w.]+, 4294967295\b", rest):  # a cast to 32 bits and back
        return None
    if opcode == "getelementptr":
        return "integer" if re.search(r", i\d+ %", rest) else None
    if opcode == "br" and rest.startswith("i1"):
        return "integer" if "!llvm.loop" in rest else "branch"
    if callee.startswith("llvm.") and not (instruction.is_move or callee.startswith(_FREE_CALLS)):
        return "divide" if "sqrt" in callee else "float" if re.search(r"f\d+$", callee) else "integer"
    return _CLASS_OF.get(opcode)


def _type_bytes(text: str) -> int:
    """Of the type that a text starts with."""
    match = re.match(r"(?:<(\d+) x )?(?:i(\d+)|(\w+))?", text)
    assert match
    bits = int(match[2] or {"half": 16, "bfloat": 16, "float": 32, "x86_fp80": 80}.get(match[3], 64))
    return -(-bits * int(match[1] or 1) // 8)


class _Rewriter:
    def __init__(self, ir: str, sites: dict[Line, int]) -> None:
        self._places = _Places(ir)
        self._sites = sites
        self._site = 0
        self._lines: list[str] = []
        self._tally = [0] * len(CLASSES)

    def function(self, text: str) -> str:
        """The new body of a function. A switch and an invoke go over several lines."""
        body = [_Instruction(part) for part in re.split(r"\n(?!    |  \])", text)]
        deciding, self._lines = _deciding(body), []
        for instruction in body:
            frames = list(self._places.frames(instruction.text))
            own = [each for each in frames if each.number and not each.file.startswith(_NOT_THE_USERS)]
            if own:  # else its neighbour's site will do
                self._site = self._sites.setdefault(own[0], len(self._sites))
            is_priced = bool(frames) and frames[0].file.startswith(str(CPP / "kernel" / "calls"))
            if (kind := _class_of(instruction)) and not is_priced:
                self._tally[CLASSES.index(kind)] += 1
            self._rewrite(instruction, instruction.result in deciding)
        return "\n".join(self._lines)

    def _report(self, decides: bool = False) -> None:
        work = sum(count << _CLASS_BITS * place for place, count in enumerate(self._tally))
        self._lines.append(f"  call void @npusim_at(i64 {2 * self._site + decides}, i64 {work})")
        self._tally = [0] * len(CLASSES)

    def _temporary(self, value: str) -> str:
        name = f"%npusim.{len(self._lines)}"
        self._lines.append(f"  {name} = {value}")
        return name

    def _address(self, operand: str) -> tuple[str, str]:
        """A pointer as an integer, and its address space."""
        match = _POINTER.match(operand)
        assert match, operand
        return f"i64 {self._temporary(f'ptrtoint {match[1]} {match[3]} to i64')}", f"i32 {match[2] or 0}"

    def _guarded_division(self, instruction: _Instruction) -> str:
        """The lowest integer over -1 would trap on x86. It wraps, as it does when divided by 1."""
        dividend, divisor = instruction.rest.removeprefix("exact ").split(", ")[:2]
        kind = dividend.split()[0]
        is_zero = self._temporary(f"icmp eq {kind} {divisor}, 0")
        self._lines.append(f"  call void @npusim_divisor(i1 zeroext {is_zero})")
        if instruction.opcode.startswith("s"):
            is_lowest = self._temporary(f"icmp eq {dividend}, {-(2 ** (int(kind[1:]) - 1))}")
            negates = self._temporary(f"icmp eq {kind} {divisor}, -1")
            wraps = self._temporary(f"and i1 {is_lowest}, {negates}")
            divisor = self._temporary(f"select i1 {wraps}, {kind} 1, {kind} {divisor}")
        return f"  {instruction.result} = {instruction.opcode} {dividend}, {divisor}"

    def _rewrite(self, instruction: _Instruction, decides: bool) -> None:
        opcode, operands, callee, text = (
            instruction.opcode,
            instruction.operands,
            instruction.callee,
            instruction.text,
        )
        if instruction.is_access:
            self._report(decides)
            address, space = self._address(operands[1])
            access = f"{address}, i64 {_type_bytes(operands[0])}, {space}"
            if opcode == "load":
                place = self._temporary(f"call ptr @npusim_read({access})")
                text = f"  {instruction.result} = load {operands[0]}, ptr {place}, align 1"
            else:
                text = (
                    f"  store {operands[0]}, ptr @npusim_stored, align 1\n  call void @npusim_write({access})"
                )
        elif instruction.is_move:
            self._report(decides=not operands[0].startswith("ptr addrspace"))
            if "memset" in callee:
                source = f"i64 {self._temporary(f'zext i8 {operands[1].split()[-1]} to i64')}", "i32 -1"
            else:
                source = self._address(operands[1])
            parts = (*self._address(operands[0]), *source, f"i64 {operands[2].split()[-1]}")
            text = f"  call void @npusim_move({', '.join(parts)})"
        elif opcode in _DIVISIONS and "%" in instruction.decisive():
            self._report()
            text = self._guarded_division(instruction)
        elif opcode in _ENDS or (
            opcode == "call" and not callee.startswith("llvm.") and callee not in _SILENT_CALLS
        ):
            self._report(decides and callee in _PEEKS)
            self._lines += ["  call void @npusim_unreachable()"] * (opcode == "unreachable")
        elif max(self._tally) == (1 << _CLASS_BITS) - 1:
            self._report()
        self._lines.append(text)


def instrument(ir: str, sites: dict[Line, int]) -> str:
    """The IR with hooks in each kernel and in all that it calls. It adds their lines to `sites`."""
    functions = {match[2]: match for match in _FUNCTION.finditer(ir)}
    waiting = [name for name, match in functions.items() if 'section "npusim_kernel"' in match[1]]
    rewriter, bodies = _Rewriter(ir, sites), {}
    while waiting:
        if (name := waiting.pop()) in functions and name not in bodies:
            bodies[name] = rewriter.function(functions[name][3])
            waiting += _SYMBOL.findall(functions[name][3])
    hooked = _FUNCTION.sub(lambda match: f"{match[1]}{bodies.get(match[2], match[3])}}}", ir)
    hooked = _GM_ARRAY.sub(r'\1internal addrspace(1) global \2, section "npusim_gm", align 32', hooked)
    return hooked + _DECLARATIONS
