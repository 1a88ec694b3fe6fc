"""Text files in the encodings that users' editors and spreadsheets save."""

import io
import math
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from charset_normalizer import from_bytes

from npusim.errors import InputError

_GBK = "gb18030"
_USUAL = ["utf_8", "utf_16", _GBK]  # given every encoding to choose from, the library misreads GBK
_SAMPLE_BYTES = 2**20


def read_text(path: Path, max_bytes: int, encoding: str | None = None) -> str:
    """The text of a file. Without an `encoding`, that is UTF-8, UTF-16 with its byte-order mark, or GBK."""
    return "".join(read_lines(path, max_bytes, encoding))


def read_lines(
    path: Path, max_bytes: int, encoding: str | None = None, *, has_option: bool = False
) -> Iterator[str]:
    """The same text a line at a time, each with its ending. `has_option`: the user can name the encoding."""
    try:
        with path.open("rb") as opened:
            file = opened if path.is_file() else io.BytesIO(opened.read(max_bytes + 1))  # such as a pipe
            if file.seek(0, io.SEEK_END) > max_bytes:
                raise InputError(f"{path} is larger than the limit of {max_bytes:,} bytes")
            name = str(encoding or _usual_encoding(file))
            if has_option and not encoding and name == _GBK:  # cp1252 and Big5 are often valid GBK too
                warnings.warn(
                    f"{path} is read as GBK; give its --encoding to confirm or correct that", stacklevel=1
                )
            file.seek(0)
            with io.TextIOWrapper(file, name, newline="") as text:
                yield text.readline().removeprefix("\ufeff")
                yield from text
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}; give a name such as cp1252, big5 or gbk") from None
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding or 'UTF-8, UTF-16 or GBK'} text; save it as UTF-8 or, "
            "for a table or a list of cases, give its --encoding, such as cp1252 or big5"
        ) from None


def _usual_encoding(file: BinaryIO) -> str:
    """A profile may be too large to hold, so the library sees its first piece that is not plain ASCII."""
    file.seek(0)
    while (sample := bytearray(file.read(_SAMPLE_BYTES))) and sample.isascii():
        pass
    while sample[-1:] >= b"0" and (more := file.read(2)):  # a lower byte ends a character in all three
        sample += more
    if matches := from_bytes(sample, cp_isolation=_USUAL, threshold=math.inf):
        return min((match.encoding for match in matches), key=_USUAL.index)  # `best` takes Düfô for GBK
    raise UnicodeError
