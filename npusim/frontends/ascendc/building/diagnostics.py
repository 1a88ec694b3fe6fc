"""The compiler's first message, at the user's line."""

import re
from pathlib import Path

from npusim.errors import InputError, KernelError, NpusimError
from npusim.program.instructions import Line

_PLACE = re.compile(r"^(.+?):(\d+):\d+: (?:fatal )?(error|note): (.*)$", re.MULTILINE)
_UNKNOWN = re.compile(
    r"(?:undeclared identifier|no member named|no template named|no type named|unknown type name) '(\w+)'"
)
_REFUSED = {
    "the cube unit's C++ API": r"[Mm]atmul\w*|Mmad\w*|LoadData\w*|Fixpipe\w*|TCubeTiling"
    r"|REGIST_MATMUL_OBJ",
    "SIMT": r"__simt_\w+|Simt|LAUNCH_BOUND|threadIdx|blockDim(?=\.)",
    "the 950's register C++": r"__simd_\w+|__VEC_SCOPE__|MicroAPI|Reg(?=::|'|;)|RegTensor|MaskReg|asc_vf_call"
    r"|VF_CALL|vector_(?:bool|half|float|u?int\d+_t)",
}


def source_line(line: Line) -> str:
    """The text at a place, or nothing if its file has gone."""
    try:
        return Path(line.file).read_bytes().splitlines()[line.number - 1].decode(errors="replace")
    except (OSError, IndexError):
        return ""


def compile_error(output: str, own: Path, notes: str) -> NpusimError:
    """An error in the stand-in headers, which are under `own`, is put at the line that leads there."""
    found = [(Line(file, int(number)), kind, text) for file, number, kind, text in _PLACE.findall(output)]
    first = next((at for at, (_, kind, _) in enumerate(found) if kind == "error"), None)
    if first is None:
        return InputError(f"the build failed: {output.strip().partition(chr(10))[0][:300]}{notes}")
    message = found[first][2]
    places = [line for line, _, _ in found[first:]]
    line = next((each for each in places if not each.file.startswith((str(own), "/usr/", "<"))), places[0])
    if "npusim: " in message:
        return KernelError(message.partition("npusim: ")[2], line)
    for feature, names in _REFUSED.items():
        if name := re.search(rf"\b(?:{names})\b", f"{message} {source_line(line).partition('//')[0]}"):
            return KernelError(f"{name[0]} needs {feature}, which npusim cannot yet run from source", line)
    if "'npusim_tiling_data'" in message:
        message = "GET_TILING_DATA needs the struct that op_host registers; run the operator's folder"
    elif macro := re.search(r"'(DTYPE_\w+)'", message):
        message += f"; a folder's definition sets it for each input and output, or add -D {macro[1]}=half"
    elif _UNKNOWN.search(message):
        message = message.partition("; did you mean")[0]
        message += "; if the vendor's library has it, npusim lacks it (docs/ascend_c.md lists the calls)"
    return KernelError(message[:400] + notes, line)
