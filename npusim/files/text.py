"""Text files in the encodings that users' editors and spreadsheets save."""

import codecs
from pathlib import Path

from npusim.errors import InputError


def read_text(path: Path, max_bytes: int) -> str:
    """The text of a UTF-8, UTF-16 (with its byte-order mark) or GBK file."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > max_bytes:
        raise InputError(f"{path} is larger than the limit of {max_bytes:,} bytes")
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ("utf-16",) if utf16 else ("utf-8-sig", "gb18030"):
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    raise InputError(f"{path} is not UTF-8, UTF-16 or GBK text; save it as UTF-8")
