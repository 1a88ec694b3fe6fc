"""Reading and rewriting C++ text: entries, launches and local arrays. Line numbers never move."""

import re
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from npusim.errors import InputError, unknown

_LITERAL = r'"(?:\\.|[^"\\\n])*"|(?<![0-9])\'(?:\\.|[^\'\\\n])*\''
_COMMENT = re.compile(rf"{_LITERAL}|(//[^\n]*|/\*.*?\*/)", re.DOTALL)
_BRACKET = re.compile(rf"{_LITERAL}|[(){{}}]")
_MARKER = re.compile(r'^# \d+ ".*$', re.MULTILINE)
_GLOBAL = '__attribute__((section("npusim_kernel"), noinline))'
_KEY_FIELDS = "npusim_key_fields[]"
_LOCAL = r"__attribute__\(\(address_space\([2-6]\)\)\)"
_ATTRIBUTE = re.compile(r"__attribute__\s*\(\((?:[^()]|\([^()]*\))*\)\)")
_HEAD = re.compile(rf"(?:{_ATTRIBUTE.pattern}|{_MARKER.pattern}|[^(;{{])*?(\w+)\s*\((?!\()", re.MULTILINE)
_LOCAL_ARRAY = re.compile(
    rf"(^|[;{{])([ \t]*)(?:alignas\(\w+\)\s*|static\s+)*({_LOCAL}[\w:<> \t]+?|[\w:]+[ \t]+{_LOCAL})"
    r"[ \t]+((?:\w+\s*(?:\[[^\];]+\])+\s*,?\s*)+)(?=;)",
    re.MULTILINE,
)
_LAUNCH = re.compile(
    r"((?:\w+::)*\w+)(\s*<[^;{}]*?>)?\s*(?<!operator)<<<([^;{}]*?)>>>(?:\s|^#.*$)*(?=\()", re.MULTILINE
)


class Parameter(NamedTuple):
    name: str
    is_pointer: bool


class Entry(NamedTuple):
    """A `__global__` function. `template` says of each template parameter whether it is a type."""

    name: str
    declared: str  # its parameters, as they are written
    parameters: tuple[Parameter, ...]
    template: tuple[bool, ...]
    end: int


def without_comments(text: str) -> str:
    return _COMMENT.sub(lambda match: " " if match[1] else match[0], text)


def has_main(text: str) -> bool:
    return bool(re.search(r"\b(?:int|int32_t|auto)\s+main\s*\(", without_comments(text)))


def split_commas(text: str, opening: str = "([{<", closing: str = ")]}>") -> list[str]:
    """The parts between the commas that are outside all brackets."""
    parts, depth, start = [], 0, 0
    for match in re.finditer(f"[,{re.escape(opening + closing)}]", text):
        depth += (match[0] in opening) - (match[0] in closing)
        if match[0] == "," and not depth:
            parts.append(text[start : match.start()].strip())
            start = match.end()
    return [*parts, text[start:].strip()]


def _after_closing(text: str, opening: int) -> int:
    depth = 0
    for match in _BRACKET.finditer(text, opening):
        depth += (match[0] in "({") - (match[0] in ")}")
        if not depth:
            return match.end()
    return len(text)


def _plain(text: str) -> str:
    return _ATTRIBUTE.sub(" ", _MARKER.sub("", text))


def entries(text: str) -> Iterator[Entry]:
    for mark in re.finditer(re.escape(_GLOBAL), text):
        if not (head := _HEAD.match(text, mark.end())):
            continue
        closed = _after_closing(text, head.end() - 1)
        if not (body := re.compile(r"[;{]").search(text, closed)) or body[0] == ";":
            continue
        written = " ".join(_MARKER.sub("", text[head.end() : closed - 1]).split())
        declared = [part.partition("=")[0] for part in split_commas(written)]
        parameters = tuple(
            Parameter(re.findall(r"\w+", part)[-1], "*" in part)
            for part in map(_plain, declared)
            if re.search(r"\w", part) and part != "void"
        )
        start = max(text.rfind(end, 0, mark.start()) for end in ";}")
        template = re.search(r"template\s*<(.+)>", _plain(text[start + 1 : mark.start()]), re.DOTALL)
        kinds = (
            [part.startswith(("typename", "class")) for part in split_commas(template[1])] if template else []
        )
        yield Entry(
            head[1], ", ".join(declared), parameters, tuple(kinds), _after_closing(text, body.start())
        )


def find_entry(text: str, file: str, name: str | None, hint: str = "") -> Entry:
    """In preprocessed text: the entry of that name, or else the one named `hint`, or else the only one."""
    found = {entry.name: entry for entry in reversed(list(entries(text)))}
    if name and name not in found:
        raise unknown(f"entry of {file},", name, sorted(found))
    if name or hint in found:
        return found[name or hint]
    if len(found) != 1:
        several = f"several kernels; add --entry with one of {', '.join(sorted(found))}"
        raise InputError(f"{file} defines {several if found else 'no __global__ function'}")
    return next(iter(found.values()))


def with_task(text: str, entry: Entry, template: str, members: Sequence[tuple[int, str]], check: str) -> str:
    """Add the function that launches an entry. `members` are the fields to receive, by their parameter."""
    fields = "".join(
        f"if constexpr (decltype(place)::value == {place}) ::npusim::receive_argument(value.{member}); "
        for place, member in members
    )
    cast = "" if template else f"(void (*)({entry.declared}))"  # as a name such as sqrt has overloads
    task = (
        ' extern "C" int npusim_task() { return ::npusim::launch_entry('
        f"{cast}&{entry.name}{template}, [](auto place, auto& value) {{ {fields}}}); }} "
    )
    return text[: entry.end] + check + task + text[entry.end :]


def with_main_task(text: str) -> str:
    return f'{text}\nextern "C" int npusim_task() {{ return ::npusim::run_main(&main); }}\n'


def standard_cpp(text: str, *, launches: bool) -> str:
    """Preprocessed text without the vendor's syntax. Without `launches`, each `<<<>>>` does nothing."""
    numbers = count(1)

    def arrays(match: re.Match[str]) -> str:
        declared = (part.partition("[") for part in split_commas(match[4], "[(", "])"))
        space = match[3].partition("address_space(")[2][0]
        references = [
            f"auto& {name} = ::npusim::local_array<{match[3]}[{extents}>({next(numbers)}, {space})"
            for name, _, extents in declared
        ]
        lost = match[0].count("\n") - "".join(references).count("\n")
        return match[1] + match[2] + "; ".join(references) + "\n" * lost

    def start_of_line(at: int) -> int:
        return text.rfind("\n", 0, at) + 1

    first, declaration, rest = text.partition(_KEY_FIELDS)  # of a header that has no guard
    text = first + declaration + re.sub(re.escape(_KEY_FIELDS), lambda _: f"npusim_{next(numbers)}[]", rest)
    for mark in reversed([found.start() for found in re.finditer(r"(?<!operator)<<<", text)]):
        statement = max(text.rfind(end, 0, mark) for end in ";{}") + 1
        found = (
            _LAUNCH.match(text, word.start()) for word in re.compile(r"\b\w").finditer(text, statement, mark)
        )
        if launch := next(
            (each for each in found if each and text[start_of_line(each.start())] != "#"), None
        ):
            end = _after_closing(text, launch.end())
            call = f"{launch[1]}{launch[2] or ''}{text[launch.end() : end]}"
            new = (
                f'::npusim::Launcher("{launch[1]}", {launch[3]}) << [&] {{ {call}; }}'
                if launches
                else "(void)0"
            )
            lost = text.count("\n", launch.start(), end) - new.count("\n")
            text = text[: launch.start()] + new + "\n" * lost + text[end:]
    return _LOCAL_ARRAY.sub(arrays, text) if re.search(rf"{_LOCAL}[\w:<> \t]+\[", text) else text
