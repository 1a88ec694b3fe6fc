"""Quantities as text."""


def size(count: float) -> str:
    """Bytes in binary units."""
    for unit in ("B", "KiB", "MiB", "GiB"):
        if count < 1024 or unit == "GiB":
            break
        count /= 1024
    return f"{count:.4g} {unit}"


def shorten(text: object, limit: int) -> str:
    """A user's text as one printable line of at most `limit` characters."""
    line = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return line if len(line) <= limit else f"{line[: limit - 1]}…"
