"""Text files in the encodings that users' editors and spreadsheets save."""

import codecs
import os
from pathlib import Path

from npusim.errors import InputError


def read_text(path: Path, max_bytes: int) -> str:
    """The text of a UTF-8, UTF-16 (with its byte-order mark) or GBK file."""
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe
            data = file.read((size or max_bytes) + 1) if size <= max_bytes else b""
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if max(size, len(data)) > max_bytes:
        raise InputError(f"{path} is larger than the limit of {max_bytes:,} bytes")
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ("utf-16",) if utf16 else ("utf-8-sig", "gb18030"):
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    raise InputError(f"{path} is not UTF-8, UTF-16 or GBK text; save it as UTF-8")
